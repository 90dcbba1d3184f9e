// Loops are exchanged against a dependence that goes through a subview.
//
// RUN: mlir-opt %s --affine-loop-fusion -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<(d0) -> (0)>
#map1 = affine_map<(d0) -> (d0)>
module {
  func.func @test(%arg0: memref<?x?xi8>, %arg1: index) {
    %c6 = arith.constant 6 : index
    affine.for %arg2 = 0 to 6 {
    }
    %subview = memref.subview %arg0[0, %arg1] [5, %c6] [1, 1] : memref<?x?xi8> to memref<5x?xi8, strided<[?, 1], offset: ?>>
    affine.for %arg2 = 0 to 7 {
      affine.for %arg3 = 0 to 6 {
        affine.for %arg4 = #map(%arg3) to #map1(%arg2) step 2 {
          %0 = affine.load %subview[%arg4, 0] : memref<5x?xi8, strided<[?, 1], offset: ?>>
          affine.store %0, %arg0[%arg3, 0] : memref<?x?xi8>
        }
      }
    }
    return
  }
}
