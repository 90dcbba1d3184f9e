// index.floordivs by -1 computes a quotient that it does not need, and that
// overflows.
//
// RUN: mlir-opt %s --convert-index-to-llvm -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER

func.func @test(%x: index, %y: index) -> index {
  %r = index.floordivs %x, %y
  return %r : index
}
