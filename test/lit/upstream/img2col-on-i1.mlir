// A convolution on `i1` accumulates with or, and its rewrite with exclusive or.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: tensor<4x1x1x2xi1>, %arg1: tensor<2x1x1x2xi1>, %arg2: tensor<4x1x1x2xi1>, %arg3: tensor<4x1x1x1xi1>, %arg4: tensor<3x3x5x3xi1>, %arg5: tensor<3x1x1x3xi1>, %arg6: tensor<1x3x2x3xi1>, %arg7: i1, %arg8: tensor<4x4x1x1xi1>, %arg9: i1, %arg10: i1) -> tensor<4x4x1x1xi1> {
    %0 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg2, %arg3 : tensor<4x1x1x2xi1>, tensor<4x1x1x1xi1>) outs(%arg8 : tensor<4x4x1x1xi1>) -> tensor<4x4x1x1xi1>
    return %0 : tensor<4x4x1x1xi1>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["linalg.conv_2d_nchw_fchw"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %img2col_tensor, %transformed = transform.structured.convert_conv2d_to_img2col %0 : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
      transform.yield
    }
  }
}
