// The remainder loop runs although the trip count is negative.
//
// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=4 unroll-up-to-factor}))' -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: index, %arg1: i8) -> i8 {
    %0 = affine.for %arg2 = 0 to %arg0 iter_args(%arg3 = %arg1) -> (i8) {
      %c0_i8 = arith.constant 0 : i8
      affine.yield %c0_i8 : i8
    }
    return %0 : i8
  }
}
