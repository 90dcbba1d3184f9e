// index.ceildivs negates the least integer, and gives the wrong sign.
//
// RUN: mlir-opt %s --convert-index-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -4611686018427387904 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i64 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 4611686018427387904
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%x: index) -> i64 {
  %c2 = arith.constant 2 : index
  %q = index.ceildivs %x, %c2
  %r = arith.index_cast %q : index to i64
  return %r : i64
}

func.func @main() -> i64 {
  %x = arith.constant -9223372036854775808 : index
  %r = call @test(%x) : (index) -> i64
  return %r : i64
}
