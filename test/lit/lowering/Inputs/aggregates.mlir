func.func @packed_softmax(%a: tensor<5x?xf32>, %tiles: tensor<2x?x4xf32>, %pad: f32) -> tensor<2x?x4xf32> {
  %rows = linalg.softmax dimension(1) ins(%a : tensor<5x?xf32>) outs(%a : tensor<5x?xf32>) -> tensor<5x?xf32>
  %packed = linalg.pack %rows padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4]
      into %tiles : tensor<5x?xf32> -> tensor<2x?x4xf32>
  return %packed : tensor<2x?x4xf32>
}
