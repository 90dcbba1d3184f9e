// The fill of an accumulator is fused into the loop over the reduction, and
// resets it on each trip.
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
  func.func @test(%arg0: tensor<3x3xi8>, %arg1: tensor<3xi8>, %arg2: i8, %arg3: tensor<3xi8>) -> tensor<3xi8> {
    %0 = linalg.fill ins(%arg2 : i8) outs(%arg1 : tensor<3xi8>) -> tensor<3xi8>
    %1 = linalg.matvec ins(%arg0, %arg3 : tensor<3x3xi8>, tensor<3xi8>) outs(%0 : tensor<3xi8>) -> tensor<3xi8>
    return %1 : tensor<3xi8>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["linalg.matvec"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %transformed, %loops:2 = transform.structured.fuse %0 tile_sizes [4, 1] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
      transform.yield
    }
  }
}
