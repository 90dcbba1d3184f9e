// The destination becomes an empty tensor, though one row of it is written.
//
// RUN: mlir-opt %s --linalg-fold-unit-extent-dims -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<(d0) -> (5, d0)>
module {
  func.func @test(%arg0: tensor<8x5xi32>) -> tensor<8x5xi32> {
    %0 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%arg0 : tensor<8x5xi32>) {
    ^bb0(%out: i32):
      linalg.yield %out : i32
    } -> tensor<8x5xi32>
    return %0 : tensor<8x5xi32>
  }
}
