// vector.insert takes a dynamic position of a row for 0.
//
// RUN: mlir-opt %s --convert-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 7 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 3
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%row: vector<2xi32>, %v: vector<2x2x2xi32>, %i: index) -> i32 {
  %w = vector.insert %row, %v [1, %i] : vector<2xi32> into vector<2x2x2xi32>
  %r = vector.extract %w[1, 1, 0] : i32 from vector<2x2x2xi32>
  return %r : i32
}

func.func @main() -> i32 {
  %row = arith.constant dense<7> : vector<2xi32>
  %v = arith.constant dense<3> : vector<2x2x2xi32>
  %i = arith.constant 1 : index
  %r = call @test(%row, %v, %i) : (vector<2xi32>, vector<2x2x2xi32>, index) -> i32
  return %r : i32
}
