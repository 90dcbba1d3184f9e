// A rank-reducing `insert_slice` is written along the last dimensions,
// whichever it dropped.
//
// RUN: mlir-opt %s --transform-interpreter -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: tensor<8x4x2xf32>, %arg1: tensor<4x1xf32>, %arg2: index, %arg3: index, %arg4: tensor<8x4x2xf32>, %arg5: index) -> tensor<8x4x2xf32> {
    %inserted_slice = tensor.insert_slice %arg1 into %arg0[%arg2, 0, %arg3] [1, 4, 1] [3, 1, 1] : tensor<4x1xf32> into tensor<8x4x2xf32>
    %extracted_slice = tensor.extract_slice %inserted_slice[0, 0, %arg5] [8, 4, 1] [1, 1, 1] : tensor<8x4x2xf32> to tensor<8x4xf32>
    %inserted_slice_0 = tensor.insert_slice %extracted_slice into %arg4[0, 0, %arg5] [8, 4, 1] [1, 1, 1] : tensor<8x4xf32> into tensor<8x4x2xf32>
    return %inserted_slice_0 : tensor<8x4x2xf32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["tensor.insert_slice"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1:2 = transform.split_handle %0 {fail_on_payload_too_small = false} : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
      transform.structured.vectorize %1#1 : !transform.any_op
      transform.yield
    }
  }
}
