// A store in an `else` branch is analysed under the condition of the `then`
// branch, so its loop races.
//
// RUN: mlir-opt %s --affine-parallelize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER but not in BEFORE
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#set = affine_set<(d0) : (-(d0 - 4) == 0, -(d0 - 3) >= 0)>
module {
  func.func @test(%arg0: index, %arg1: memref<12xf32>, %arg2: f32) {
    affine.for %arg3 = 0 to %arg0 {
      affine.if #set(%arg0) {
      } else {
        affine.store %arg2, %arg1[0] : memref<12xf32>
      }
    }
    return
  }
}
