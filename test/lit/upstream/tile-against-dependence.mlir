// Tiles reverse a dependence.
//
// RUN: mlir-opt %s --affine-loop-tile="tile-size=4" -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: memref<?xf32>) {
    affine.for %arg1 = 0 to 7 {
      affine.for %arg2 = 2 to 10 {
        %0 = affine.load %arg0[%arg2 + 1] : memref<?xf32>
        affine.store %0, %arg0[%arg2] : memref<?xf32>
      }
    }
    return
  }
}
