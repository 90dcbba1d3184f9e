// Two subtractions merge into one that keeps `nsw`, though its constant has
// wrapped.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: i32) -> i32 {
    %c2_i32 = arith.constant 2 : i32
    %0 = arith.subi %c2_i32, %arg0 overflow<nsw> : i32
    %c-2147483647_i32 = arith.constant -2147483647 : i32
    %1 = arith.subi %0, %c-2147483647_i32 overflow<nsw, nuw> : i32
    return %1 : i32
  }
}
