// The remainder of an unrolled empty loop runs.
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
  func.func @test(%arg0: index, %arg1: index, %arg2: index, %arg3: index, %arg4: memref<5xindex>, %arg5: index) {
    scf.for %arg6 = %arg0 to %arg1 step %arg2 {
      scf.for %arg7 = %arg5 to %arg0 step %arg0 {
        scf.for %arg8 = %arg5 to %arg0 step %arg0 {
          memref.store %arg3, %arg4[%arg8] : memref<5xindex>
        }
      }
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["scf.for"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1:3 = transform.split_handle %0 {fail_on_payload_too_small = false} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
      transform.loop.unroll %1#2 {factor = 2 : i64} : !transform.any_op
      transform.yield
    }
  }
}
