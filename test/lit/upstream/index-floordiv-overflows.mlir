// index.floordivs by -1 computes a quotient that it does not need, and that
// overflows.
//
// RUN: mlir-opt %s --convert-index-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%x: index, %y: index) -> index {
  %r = index.floordivs %x, %y
  return %r : index
}
