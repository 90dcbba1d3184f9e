// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s
// CHECK: llvm.mlir.constant(0.000000e+00 : f32)
// CHECK: llvm.intr.vector.reduce.fadd

func.func @f(%v: vector<4xf32>) -> f32 {
  %r = vector.reduction <add>, %v : vector<4xf32> into f32
  return %r : f32
}
