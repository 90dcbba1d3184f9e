// powf and fpowi take the logarithm of a negative base.
//
// RUN: mlir-opt %s --math-expand-ops -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 9.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: {{-?}}nan
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%x: f32, %y: f32) -> f32 {
  %r = math.powf %x, %y : f32
  return %r : f32
}

func.func @main() -> f32 {
  %x = arith.constant -3.0 : f32
  %y = arith.constant 2.0 : f32
  %r = call @test(%x, %y) : (f32, f32) -> f32
  return %r : f32
}
