// A store leaves a loop that may have no trips.
//
// RUN: mlir-opt %s --affine-loop-invariant-code-motion -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: memref<i8>, %arg1: i8, %arg2: index) {
    affine.for %arg3 = %arg2 to 5 {
      affine.store %arg1, %arg0[] : memref<i8>
    }
    return
  }
}
