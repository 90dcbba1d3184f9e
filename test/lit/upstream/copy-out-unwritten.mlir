// The whole bounding box of a store is copied out of a buffer that was never
// copied in.
//
// RUN: mlir-opt %s --affine-data-copy-generate="fast-mem-space=0 generate-dma=false" -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: i32, %arg1: memref<12x16xi32>, %arg2: index) {
    affine.store %arg0, %arg1[0, symbol(%arg2) mod 3] : memref<12x16xi32>
    return
  }
}
