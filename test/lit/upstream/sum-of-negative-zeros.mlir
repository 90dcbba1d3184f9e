// A float sum starts from +0.0, in a vector.contract too.
//
// RUN: mlir-opt %s --convert-vector-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -0.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 0.000000e+00
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%v: vector<3xf32>) -> f32 {
  %r = vector.reduction <add>, %v : vector<3xf32> into f32
  return %r : f32
}

func.func @main() -> f32 {
  %v = arith.constant dense<-0.0> : vector<3xf32>
  %r = call @test(%v) : (vector<3xf32>) -> f32
  return %r : f32
}
