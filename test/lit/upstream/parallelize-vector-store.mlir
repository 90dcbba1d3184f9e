// A vector store counts as one element, so overlapping trips race.
//
// RUN: mlir-opt %s --affine-parallelize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER but not in BEFORE
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: index, %arg1: memref<?xi32>, %arg2: vector<3xi32>) {
    affine.for %arg3 = 0 to %arg0 {
      affine.vector_store %arg2, %arg1[%arg3] : memref<?xi32>, vector<3xi32>
    }
    return
  }
}
