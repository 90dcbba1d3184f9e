// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t

func.func @f(%a: tensor<4xf32>, %w: tensor<2xf32>, %out: tensor<3xf32>) -> tensor<3xf32> {
  %r = linalg.conv_1d ins(%a, %w : tensor<4xf32>, tensor<2xf32>) outs(%out : tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %op : !transform.any_op
    transform.yield
  }
}
