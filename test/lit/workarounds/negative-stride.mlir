// An address is computed with nuw, which a negative stride makes poison.
//
// RUN: mlir-opt %s --convert-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER
//
// nform's own lowering gets it right.
// RUN: nform compile %s --verify --stop-at llvm -o %t.ours
// RUN: not grep nuw %t.ours

func.func @test(%m: memref<3xf32, strided<[-1], offset: 2>>, %i: index) -> f32 {
  %r = memref.load %m[%i] : memref<3xf32, strided<[-1], offset: 2>>
  return %r : f32
}
