// A remainder leaves a loop with no trips, and divides by zero.
//
// RUN: mlir-opt %s --loop-invariant-code-motion -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER but not in BEFORE
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: index, %arg1: index, %arg2: i32, %arg3: i32, %arg4: memref<12x12xi32>) {
    scf.for %arg5 = %arg1 to %arg0 step %arg0 {
      %0 = arith.remui %arg2, %arg3 : i32
      memref.store %0, %arg4[%arg5, %arg5] : memref<12x12xi32>
    }
    return
  }
}
