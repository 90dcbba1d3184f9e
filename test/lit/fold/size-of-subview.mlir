// Upstream's folder crashes on this size.
// RUN: nform normalize %s --form folded --verify | FileCheck %s
// CHECK: return %arg1 : index
func.func @f(%a: memref<2x6x1xi32>, %n: index) -> index {
  %zero = arith.constant 0 : index
  %view = memref.subview %a[0, 0, 0] [1, %n, 1] [1, 1, 3]
      : memref<2x6x1xi32> to memref<?x1xi32, strided<[1, 3]>>
  %size = memref.dim %view, %zero : memref<?x1xi32, strided<[1, 3]>>
  return %size : index
}
