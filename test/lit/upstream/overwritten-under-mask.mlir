// A transfer write is erased as overwritten by one that stands in a
// `vector.mask`.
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
  func.func @test(%arg0: index, %arg1: vector<2xi1>, %arg2: tensor<4xi8>, %arg3: vector<2xi8>) -> tensor<4xi8> {
    %0 = vector.transfer_write %arg3, %arg2[%arg0] {in_bounds = [true]} : vector<2xi8>, tensor<4xi8>
    %1 = vector.mask %arg1 { vector.transfer_write %arg3, %0[%arg0] {in_bounds = [true]} : vector<2xi8>, tensor<4xi8> } : vector<2xi1> -> tensor<4xi8>
    return %1 : tensor<4xi8>
  }
}
