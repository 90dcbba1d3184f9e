// RUN: mlir-opt %s --one-shot-bufferize=bufferize-function-boundaries -o %t
// RUN: %exits 1 nform verify %s %t

func.func @f(%key: index, %x: f32, %t: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %s = scf.index_switch %key -> tensor<2xf32>
  case 0 { scf.yield %t : tensor<2xf32> }
  default { scf.yield %t : tensor<2xf32> }
  %r = tensor.insert %x into %s[%c0] : tensor<2xf32>
  return %r, %t : tensor<2xf32>, tensor<2xf32>
}
