// Shapes on which upstream's lowerings fail.

func.func @expand_to_two_dynamic_sizes(%t: tensor<12xf32>) -> tensor<?x?xf32> {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %any = tensor.cast %t : tensor<12xf32> to tensor<?xf32>
  %rows = tensor.expand_shape %any [[0, 1]] output_shape [%c3, %c4] : tensor<?xf32> into tensor<?x?xf32>
  %negated = arith.negf %rows : tensor<?x?xf32>
  return %negated : tensor<?x?xf32>
}

func.func @pad_of_nothing(%x: i32) -> tensor<2xi32> {
  %nothing = tensor.empty() : tensor<0xi32>
  %padded = tensor.pad %nothing low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<0xi32> to tensor<2xi32>
  return %padded : tensor<2xi32>
}
