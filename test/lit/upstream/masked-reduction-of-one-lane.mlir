// A masked `vector.reduction` of one lane gives that lane even if it is masked
// off.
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
  func.func @test(%arg0: vector<1xi1>, %arg1: vector<1xi8>) -> i8 {
    %0 = vector.mask %arg0 { vector.reduction <xor>, %arg1 : vector<1xi8> into i8 } : vector<1xi1> -> i8
    return %0 : i8
  }
}
