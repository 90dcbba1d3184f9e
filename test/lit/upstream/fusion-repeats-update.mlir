// A trip of the producer is cloned into the consumer and so runs twice.
//
// RUN: mlir-opt %s --affine-loop-fusion="maximal" -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: memref<1x10xf32>, %arg1: f32) {
    affine.for %arg2 = 0 to 2 {
      %0 = affine.load %arg0[0, 0] : memref<1x10xf32>
      %1 = arith.mulf %0, %arg1 : f32
      affine.store %1, %arg0[0, %arg2] : memref<1x10xf32>
    }
    affine.for %arg2 = 0 to 1 {
      %0 = affine.load %arg0[0, 0] : memref<1x10xf32>
      affine.store %0, %arg0[0, 0] : memref<1x10xf32>
    }
    return
  }
}
