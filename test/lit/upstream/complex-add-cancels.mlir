// (a + b) - b and (a - b) + b fold to a without fast-math.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 0.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 1.000000e+00

func.func @test(%x: f32, %y: f32) -> f32 {
  %a = complex.create %x, %x : complex<f32>
  %b = complex.create %y, %y : complex<f32>
  %sum = complex.add %a, %b : complex<f32>
  %back = complex.sub %sum, %b : complex<f32>
  %r = complex.im %back : complex<f32>
  return %r : f32
}

func.func @main() -> f32 {
  %x = arith.constant 1.0 : f32
  %y = arith.constant 1.0e+30 : f32
  %r = call @test(%x, %y) : (f32, f32) -> f32
  return %r : f32
}
