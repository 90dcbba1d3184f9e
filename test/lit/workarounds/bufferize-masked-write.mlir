// RUN: not mlir-opt %s --one-shot-bufferize=bufferize-function-boundaries 2>&1 | FileCheck %s
// CHECK: must bufferize in-place

func.func @f(%v: vector<2xf32>, %mask: vector<2xi1>, %t: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %r = vector.mask %mask {
    vector.transfer_write %v, %t[%c0] : vector<2xf32>, tensor<2xf32>
  } : vector<2xi1> -> tensor<2xf32>
  return %r, %t : tensor<2xf32>, tensor<2xf32>
}
