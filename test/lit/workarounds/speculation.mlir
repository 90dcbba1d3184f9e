// RUN: mlir-opt %s --loop-invariant-code-motion -o %t
// RUN: %exits 1 nform verify %s %t

func.func @f(%t: tensor<?xf32>, %n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x) -> f32 {
    %first = tensor.extract %t[%c0] : tensor<?xf32>
    scf.yield %first : f32
  }
  return %r : f32
}
