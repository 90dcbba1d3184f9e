// A destination that is written in part is promoted without its contents.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

#map = affine_map<(d0, d1) -> ()>
#map1 = affine_map<(d0, d1) -> (d0, 1, d1)>
module {
  func.func @test(%arg0: tensor<i8>, %arg1: tensor<?x4x2xi8>) -> tensor<?x4x2xi8> {
    %0 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<i8>) outs(%arg1 : tensor<?x4x2xi8>) {
    ^bb0(%in: i8, %out: i8):
      linalg.yield %in : i8
    } -> tensor<?x4x2xi8>
    return %0 : tensor<?x4x2xi8>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["linalg.generic"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1 = transform.get_operand %0[1] : (!transform.any_op) -> !transform.any_value
      %2 = transform.structured.promote_tensor %1 : !transform.any_value
      transform.yield
    }
  }
}
