// RUN: mlir-opt %s --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" -o %t
// RUN: %exits 1 nform verify %s %t

func.func @f(%n: index, %x: f32, %t: tensor<2xf32>) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = scf.for %i = %c0 to %n step %c1 iter_args(%old = %t) -> tensor<2xf32> {
    %ones = arith.constant dense<1.0> : tensor<2xf32>
    scf.yield %ones : tensor<2xf32>
  }
  %r = tensor.insert %x into %s[%c0] : tensor<2xf32>
  return %r : tensor<2xf32>
}
