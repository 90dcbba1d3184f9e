// The loop's size comes from an operand that has a constant subscript too.
// RUN: nform normalize %s --form unit-dim-free --verify | nform check - --form unit-dim-free

func.func @window(%in: tensor<5x1xf32>, %out: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %result = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i + j, j)>, affine_map<(i, j) -> (0, i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in : tensor<5x1xf32>) outs(%out : tensor<2x5xf32>) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  } -> tensor<2x5xf32>
  return %result : tensor<2x5xf32>
}
