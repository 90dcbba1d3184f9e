// A float sum with no accumulator starts from +0.0.
//
// RUN: mlir-opt %s --convert-vector-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -0.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 0.000000e+00

func.func @test(%v: vector<3xf32>) -> f32 {
  %r = vector.reduction <add>, %v : vector<3xf32> into f32
  return %r : f32
}

func.func @main() -> f32 {
  %v = arith.constant dense<-0.0> : vector<3xf32>
  %r = call @test(%v) : (vector<3xf32>) -> f32
  return %r : f32
}
