// Packing a splat folds to a splat, though the padding is another value.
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
  func.func @test(%arg0: i16, %arg1: tensor<14x4xi16>) -> tensor<14x4xi16> {
    %cst = arith.constant dense<3> : tensor<53xi16>
    %pack = linalg.pack %cst padding_value(%arg0 : i16) inner_dims_pos = [0] inner_tiles = [4] into %arg1 : tensor<53xi16> -> tensor<14x4xi16>
    return %pack : tensor<14x4xi16>
  }
}
