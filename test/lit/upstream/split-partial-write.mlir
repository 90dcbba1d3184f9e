// The slow path of a write applies the indices to the scratch buffer, and not
// to the destination.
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
  func.func @test(%arg0: memref<2x2x2xi64>, %arg1: index, %arg2: index, %arg3: vector<1x4x2xi64>) {
    vector.transfer_write %arg3, %arg0[%arg1, %arg2, %arg1] {in_bounds = [true, false, true]} : vector<1x4x2xi64>, memref<2x2x2xi64>
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.apply_patterns to %0 {
        transform.apply_patterns.vector.split_transfer_full_partial
      } : !transform.any_op
      transform.yield
    }
  }
}
