// `extract_strided_slice` of `insert_strided_slice` folds to the inserted
// vector in dimensions that it does not slice, where that is narrower.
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
  func.func @test(%arg0: vector<4x4xf32>) -> vector<2x4xf32> {
    %cst = arith.constant dense<0.000000e+00> : vector<2x3xf32>
    %0 = vector.insert_strided_slice %cst, %arg0 {offsets = [2, 0], strides = [1, 1]} : vector<2x3xf32> into vector<4x4xf32>
    %1 = vector.extract_strided_slice %0 {offsets = [2], sizes = [2], strides = [1]} : vector<4x4xf32> to vector<2x4xf32>
    return %1 : vector<2x4xf32>
  }
}
