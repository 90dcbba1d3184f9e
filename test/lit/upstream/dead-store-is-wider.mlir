// A vector store is erased as overwritten by a scalar store.
//
// RUN: mlir-opt %s --affine-scalrep -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: vector<8xf32>, %arg1: memref<?xf32>, %arg2: f32) {
    affine.vector_store %arg0, %arg1[1] : memref<?xf32>, vector<8xf32>
    affine.store %arg2, %arg1[1] : memref<?xf32>
    return
  }
}
