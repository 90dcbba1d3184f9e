// RUN: %exits 1 nform apply %s %s 2>&1 | FileCheck %s
// RUN: sed s/xi32/xf32/g %s > %t.mlir && nform apply %t.mlir %t.mlir | FileCheck %s --check-prefix=FLOAT

// On integers, upstream's op writes past the end of a buffer of its own.
// CHECK: error: cannot decompose: Winograd's matrices need floats
// FLOAT-NOT: linalg.winograd_filter_transform
// FLOAT: linalg.matmul
func.func @conv(%x: tensor<1x4x4x1xi32>, %w: tensor<1x3x3x1xi32>, %y: tensor<1x2x2x1xi32>) -> tensor<1x2x2x1xi32> {
  %r = linalg.conv_2d_nhwc_fhwc ins(%x, %w : tensor<1x4x4x1xi32>, tensor<1x3x3x1xi32>) outs(%y : tensor<1x2x2x1xi32>) -> tensor<1x2x2x1xi32>
  return %r : tensor<1x2x2x1xi32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %root : (!transform.any_op) -> !transform.any_op
    %last = transform.structured.winograd_conv2d %conv {fmr = 0 : i32} : (!transform.any_op) -> !transform.any_op
    %filter = transform.structured.match ops{["linalg.winograd_filter_transform"]} in %root : (!transform.any_op) -> !transform.any_op
    %loops = transform.structured.decompose_winograd_op %filter : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
