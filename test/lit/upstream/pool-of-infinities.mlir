// A maximum starts from the least finite float, here as in reduce_max and
// argmax.
//
// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named))' -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -inf is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: -3.402823e+38

func.func @test(%x: tensor<1x2x1x1xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %t = tosa.max_pool2d %x {kernel = array<i64: 2, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1x1xf32>) -> tensor<1x1x1x1xf32>
  %r = tensor.extract %t[%c0, %c0, %c0, %c0] : tensor<1x1x1x1xf32>
  return %r : f32
}

func.func @main() -> f32 {
  %x = arith.constant dense<0xFF800000> : tensor<1x2x1x1xf32>
  %r = call @test(%x) : (tensor<1x2x1x1xf32>) -> f32
  return %r : f32
}
