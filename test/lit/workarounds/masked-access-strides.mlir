// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s
// CHECK: llvm.intr.masked.load

func.func @f(%m: memref<8xf32, strided<[2]>>, %i: index, %mask: vector<4xi1>, %v: vector<4xf32>) -> vector<4xf32> {
  %r = vector.maskedload %m[%i], %mask, %v : memref<8xf32, strided<[2]>>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %r : vector<4xf32>
}
