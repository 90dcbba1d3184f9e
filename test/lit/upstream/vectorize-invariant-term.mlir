// A reduction adds a term that is the same on each trip only once.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @test(%arg0: tensor<6x8xi8>, %arg1: i8, %arg2: tensor<6xi8>) -> tensor<6xi8> {
    %0:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<6x8xi8>) outs(%arg2, %arg2 : tensor<6xi8>, tensor<6xi8>) {
    ^bb0(%in: i8, %out: i8, %out_0: i8):
      %1 = linalg.index 1 : index
      %2 = arith.index_castui %1 : index to i8
      %3 = arith.addi %2, %out : i8
      %4 = arith.addi %out_0, %arg1 : i8
      linalg.yield %3, %4 : i8, i8
    } -> (tensor<6xi8>, tensor<6xi8>)
    return %0#1 : tensor<6xi8>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1 = transform.structured.vectorize_children_and_apply_patterns %0 {vectorize_nd_extract} : (!transform.any_op) -> !transform.any_op
      transform.yield
    }
  }
}
