// RUN: %exits 1 nform check --form affine %s 2>&1 | FileCheck %s
// RUN: mlir-opt %s --affine-loop-normalize | %exits 1 nform check --form affine - 2>&1 | FileCheck %s
// The answer does not depend on how the subscript is spelled.
// CHECK: it goes through a view that is not quasi-affine
func.func @test(%n: index, %x: f16, %m: memref<6xf16>) {
  %moved = memref.realloc %m : memref<6xf16> to memref<6xf16>
  affine.for %i = affine_map<()[n] -> (n floordiv 4)>()[%n] to 3 {
    affine.store %x, %moved[%i] : memref<6xf16>
  }
  return
}
