// RUN: %exits 1 nform apply %s 2>&1 | grep "is not proved to give the same result"
// The vectorized convolution would round once where the op rounds twice.
func.func @f(%a: tensor<2x6x5xf32>, %b: tensor<3x5xf32>, %c: tensor<2x4x5xf32>) -> tensor<2x4x5xf32> {
  %0 = linalg.depthwise_conv_1d_nwc_wc ins(%a, %b : tensor<2x6x5xf32>, tensor<3x5xf32>) outs(%c : tensor<2x4x5xf32>) -> tensor<2x4x5xf32>
  return %0 : tensor<2x4x5xf32>
}
module attributes {transform.with_named_sequence} {
 transform.named_sequence @__transform_main(%r: !transform.any_op) {
  %0 = transform.structured.match interface{LinalgOp} in %r : (!transform.any_op) -> !transform.any_op
  transform.nform.tile %0 sizes [2, 4, 4, 3] policy "mask" : (!transform.any_op) -> ()
  transform.yield
 }
}
