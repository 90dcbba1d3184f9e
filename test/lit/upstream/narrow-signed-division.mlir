// A signed op is narrowed to a width at which an operand counts as negative.
//
// RUN: mlir-opt %s --arith-int-range-narrowing="int-bitwidths-supported=8,16,32" -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: i32) -> i32 {
    %c65535_i32 = arith.constant 65535 : i32
    %c1_i32 = arith.constant 1 : i32
    %0 = arith.andi %arg0, %c1_i32 : i32
    %1 = arith.divsi %0, %c65535_i32 : i32
    return %1 : i32
  }
}
