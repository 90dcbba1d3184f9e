// This has no dense twin.
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @entries(%A: tensor<?x?xf32, #CSR>) -> index {
  %count = sparse_tensor.number_of_entries %A : tensor<?x?xf32, #CSR>
  return %count : index
}
