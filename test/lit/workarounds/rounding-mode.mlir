// RUN: mlir-opt %s --convert-arith-to-llvm | FileCheck %s
// CHECK: llvm.intr.experimental.constrained.fptrunc %{{.*}} upward

func.func @f(%x: f64) -> f32 {
  %r = arith.truncf %x upward : f64 to f32
  return %r : f32
}
