// A read in a vector.mask folds to the vector that was written, without its
// padding.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 9 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 2
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%v: vector<2xi32>, %t: tensor<2xi32>, %m: vector<2xi1>, %pad: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %w = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : vector<2xi32>, tensor<2xi32>
  %read = vector.mask %m {
    vector.transfer_read %w[%c0], %pad {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
  } : vector<2xi1> -> vector<2xi32>
  %r = vector.extract %read[0] : i32 from vector<2xi32>
  return %r : i32
}

func.func @main() -> i32 {
  %v = arith.constant dense<2> : vector<2xi32>
  %t = arith.constant dense<1> : tensor<2xi32>
  %m = arith.constant dense<false> : vector<2xi1>
  %pad = arith.constant 9 : i32
  %r = call @test(%v, %t, %m, %pad) : (vector<2xi32>, tensor<2xi32>, vector<2xi1>, i32) -> i32
  return %r : i32
}
