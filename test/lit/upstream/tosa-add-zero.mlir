// Adding +0.0 or subtracting -0.0 is folded away, though it changes -0.0.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where +0.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: -0.000000e+00

func.func @test(%x: tensor<1xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %t = tosa.add %zero, %x : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  %r = tensor.extract %t[%c0] : tensor<1xf32>
  return %r : f32
}

func.func @main() -> f32 {
  %x = arith.constant dense<-0.0> : tensor<1xf32>
  %r = call @test(%x) : (tensor<1xf32>) -> f32
  return %r : f32
}
