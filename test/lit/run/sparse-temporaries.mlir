// Sparse and dense intermediates are freed.
// RUN: nform run %s --repeat 0 2>&1 | FileCheck %s --implicit-check-not=leaks
// CHECK: results agree

!dense = tensor<9x9xf32>
!sparse = tensor<9x9xf32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>

func.func @chain(%a: !sparse, %b: !dense, %c: !dense) -> !dense {
  %thin = sparse_tensor.convert %b : !dense to !sparse
  %empty = tensor.empty() : !sparse
  %sum = linalg.add ins(%a, %thin : !sparse, !sparse) outs(%empty : !sparse) -> !sparse
  %first = linalg.matmul ins(%sum, %b : !sparse, !dense) outs(%c : !dense) -> !dense
  %second = linalg.matmul ins(%a, %first : !sparse, !dense) outs(%c : !dense) -> !dense
  return %second : !dense
}
