// RUN: mlir-opt %s --finalize-memref-to-llvm | FileCheck %s
// CHECK: memref.atomic_rmw mulf

func.func @f(%m: memref<f32>, %x: f32) -> f32 {
  %r = memref.atomic_rmw mulf %x, %m[] : (f32, memref<f32>) -> f32
  return %r : f32
}
