// The peeled remainder of an empty loop runs.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER but not in BEFORE
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<()[s0] -> (s0 + 4)>
module {
  func.func @test(%arg0: index, %arg1: memref<?xindex>, %arg2: index, %arg3: index) {
    scf.for %arg4 = %arg0 to %arg0 step %arg0 {
    }
    %0 = affine.apply #map()[%arg0]
    scf.for %arg4 = %0 to %arg0 step %arg2 {
      memref.store %arg3, %arg1[%arg4] : memref<?xindex>
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["scf.for"]} in %arg0 : (!transform.any_op) -> !transform.op<"scf.for">
      %1:5 = transform.split_handle %0 {fail_on_payload_too_small = false} : (!transform.op<"scf.for">) -> (!transform.op<"scf.for">, !transform.op<"scf.for">, !transform.op<"scf.for">, !transform.op<"scf.for">, !transform.op<"scf.for">)
      %peeled_loop, %remainder_loop = transform.loop.peel %1#1 : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
      transform.yield
    }
  }
}
