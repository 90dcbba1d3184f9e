// Two inputs are both computed in the one destination, and the second
// overwrites the first.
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
  func.func @test(%arg0: f64, %arg1: tensor<6x2x6xf64>, %arg2: f64) -> tensor<6x2x6xf64> {
    %0 = tensor.empty() : tensor<6x2x6xf64>
    %1 = linalg.fill ins(%arg2 : f64) outs(%0 : tensor<6x2x6xf64>) -> tensor<6x2x6xf64>
    %2 = tensor.empty() : tensor<6x2x6xf64>
    %3 = linalg.fill ins(%arg0 : f64) outs(%2 : tensor<6x2x6xf64>) -> tensor<6x2x6xf64>
    %mapped = linalg.map ins(%1, %3 : tensor<6x2x6xf64>, tensor<6x2x6xf64>) outs(%arg1 : tensor<6x2x6xf64>)
      (%in: f64, %in_0: f64, %init: f64) {
        linalg.yield %in : f64
      }
    return %mapped : tensor<6x2x6xf64>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.structured.eliminate_empty_tensors %0 : !transform.any_op
      transform.yield
    }
  }
}
