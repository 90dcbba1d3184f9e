// A cast of an index to a narrow type and back is removed.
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
  func.func @test(%arg0: vector<1xindex>) -> index {
    %0 = vector.reduction <add>, %arg0 : vector<1xindex> into index
    %1 = arith.index_castui %0 : index to i16
    %2 = arith.index_castui %1 : i16 to index
    return %2 : index
  }
}
