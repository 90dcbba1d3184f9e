// A shift is narrowed to a width that its amount reaches, which gives poison.
//
// RUN: mlir-opt %s --arith-int-range-narrowing="int-bitwidths-supported=32" -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: i8) -> i64 {
    %0 = arith.extui %arg0 : i8 to i64
    %c32_i64 = arith.constant 32 : i64
    %1 = arith.shrsi %0, %c32_i64 : i64
    return %1 : i64
  }
}
