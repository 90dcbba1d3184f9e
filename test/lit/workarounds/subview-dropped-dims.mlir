// RUN: not --crash mlir-opt %s --expand-strided-metadata

func.func @f(%m: memref<4x4x2xf32>) -> memref<1x2xf32, strided<[6, 1]>> {
  %r = memref.subview %m[0, 0, 0] [1, 1, 2] [2, 3, 1] : memref<4x4x2xf32> to memref<1x2xf32, strided<[6, 1]>>
  return %r : memref<1x2xf32, strided<[6, 1]>>
}
