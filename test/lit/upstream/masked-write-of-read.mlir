// A masked write of a whole tensor that was just read folds to that tensor.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 1 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 2
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%from: tensor<2xi32>, %to: tensor<2xi32>, %m: vector<2xi1>, %pad: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %from[%c0], %pad : tensor<2xi32>, vector<2xi32>
  %t = vector.transfer_write %v, %to[%c0], %m : vector<2xi32>, tensor<2xi32>
  %r = tensor.extract %t[%c0] : tensor<2xi32>
  return %r : i32
}

func.func @main() -> i32 {
  %from = arith.constant dense<2> : tensor<2xi32>
  %to = arith.constant dense<1> : tensor<2xi32>
  %m = arith.constant dense<false> : vector<2xi1>
  %pad = arith.constant 9 : i32
  %r = call @test(%from, %to, %m, %pad) : (tensor<2xi32>, tensor<2xi32>, vector<2xi1>, i32) -> i32
  return %r : i32
}
