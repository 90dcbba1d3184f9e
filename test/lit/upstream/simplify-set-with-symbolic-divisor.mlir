// A condition that divides by a symbol is taken to be always true.
//
// RUN: mlir-opt %s --affine-simplify-structures -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#set = affine_set<()[s0, s1] : (-(s0 floordiv s1 - 1) >= 0)>
module {
  func.func @test(%arg0: index, %arg1: i64, %arg2: index, %arg3: i64) -> i64 {
    %0 = affine.if #set()[%arg0, %arg2] -> i64 {
      affine.yield %arg3 : i64
    } else {
      affine.yield %arg1 : i64
    }
    return %0 : i64
  }
}
