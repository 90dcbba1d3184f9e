// asinh cancels a large negative operand to the logarithm of 0.
//
// RUN: mlir-opt %s --math-expand-ops -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -12.206 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: -INF
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%x: f32) -> f32 {
  %r = math.asinh %x : f32
  return %r : f32
}

func.func @main() -> f32 {
  %x = arith.constant -1.0e+5 : f32
  %r = call @test(%x) : (f32) -> f32
  return %r : f32
}
