// A masked `vector.multi_reduction` over unit dimensions gives the lane, not
// the accumulator, where it is masked off.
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
  func.func @test(%arg0: vector<1xi8>, %arg1: i8, %arg2: vector<1xi1>) -> i8 {
    %0 = vector.mask %arg2 { vector.multi_reduction <add>, %arg0, %arg1 [0] : vector<1xi8> to i8 } : vector<1xi1> -> i8
    return %0 : i8
  }
}
