// x * w + bias, which IREE makes one dispatch function.
func.func @layer(%x: tensor<12x9xf32>, %w: tensor<9x20xf32>, %bias: tensor<12x20xf32>) -> tensor<12x20xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<12x20xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<12x20xf32>) -> tensor<12x20xf32>
  %product = linalg.matmul ins(%x, %w : tensor<12x9xf32>, tensor<9x20xf32>)
      outs(%start : tensor<12x20xf32>) -> tensor<12x20xf32>
  %sum = arith.addf %product, %bias : tensor<12x20xf32>
  return %sum : tensor<12x20xf32>
}
