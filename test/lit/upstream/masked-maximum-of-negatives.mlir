// A masked maximumf reduction fills the other lanes with the negative float
// nearest to zero.
//
// RUN: mlir-opt %s --convert-vector-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -5.0 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=f32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: -1.401298e-45
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%v: vector<2xf32>, %m: vector<2xi1>) -> f32 {
  %r = vector.mask %m { vector.reduction <maximumf>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32
  return %r : f32
}

func.func @main() -> f32 {
  %v = arith.constant dense<-5.0> : vector<2xf32>
  %m = arith.constant dense<[true, false]> : vector<2xi1>
  %r = call @test(%v, %m) : (vector<2xf32>, vector<2xi1>) -> f32
  return %r : f32
}
