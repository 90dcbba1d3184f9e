// The mask of a transfer is computed from the last dimension, not from the one
// that its map names.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<(d0, d1) -> (d0)>
module {
  func.func @test(%arg0: index, %arg1: index, %arg2: i64, %arg3: memref<2x2xi64>) -> vector<2xi64> {
    %0 = vector.transfer_read %arg3[%arg1, %arg0], %arg2 {permutation_map = #map} : memref<2x2xi64>, vector<2xi64>
    return %0 : vector<2xi64>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.apply_patterns to %0 {
        transform.apply_patterns.vector.materialize_masks
      } : !transform.any_op
      transform.yield
    }
  }
}
