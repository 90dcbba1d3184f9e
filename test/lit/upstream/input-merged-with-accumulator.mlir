// An input that is also the output of a reduction is read from the running
// result.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @test(%arg0: tensor<4x4x6xi32>, %arg1: tensor<4x4xi32>) -> tensor<4x4xi32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<4x4x6xi32>, tensor<4x4xi32>) outs(%arg1 : tensor<4x4xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.andi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<4x4xi32>
    return %0 : tensor<4x4xi32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.apply_patterns to %0 {
        transform.apply_patterns.linalg.erase_unnecessary_inputs
      } : !transform.any_op
      transform.yield
    }
  }
}
