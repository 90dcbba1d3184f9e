// round and roundeven add 0.5, which rounds the float below 0.5 up to 1.
//
// RUN: mlir-opt %s --math-expand-ops -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 0.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 1.000000e+00
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%x: f32) -> f32 {
  %r = math.round %x : f32
  return %r : f32
}

func.func @main() -> f32 {
  %x = arith.constant 0.49999997 : f32
  %r = call @test(%x) : (f32) -> f32
  return %r : f32
}
