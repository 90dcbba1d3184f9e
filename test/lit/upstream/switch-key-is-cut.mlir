// The key of an scf.index_switch is cut to 32 bits.
//
// RUN: mlir-opt %s --convert-scf-to-cf -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 2 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 1
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%key: index) -> i32 {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %r = scf.index_switch %key -> i32
  case 4 {
    scf.yield %a : i32
  }
  default {
    scf.yield %b : i32
  }
  return %r : i32
}

func.func @main() -> i32 {
  %key = arith.constant 4294967300 : index
  %r = call @test(%key) : (index) -> i32
  return %r : i32
}
