// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s
// CHECK: llvm.intr.fmuladd

func.func @f(%v: vector<4xf32>) -> vector<4xf32> {
  %r = vector.fma %v, %v, %v : vector<4xf32>
  return %r : vector<4xf32>
}
