// RUN: mlir-opt %s --one-shot-bufferize=bufferize-function-boundaries -o %t
// RUN: %exits 1 nform verify %s %t

func.func @f(%v: vector<2xf32>, %t: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %mask = vector.constant_mask [1] : vector<2xi1>
  %r = vector.transfer_write %v, %t[%c0], %mask {in_bounds = [true]} : vector<2xf32>, tensor<2xf32>
  return %r, %t : tensor<2xf32>, tensor<2xf32>
}
