// RUN: not mlir-opt %s --one-shot-bufferize=bufferize-function-boundaries 2>&1 | FileCheck %s
// CHECK: out-of-bounds

func.func @f(%x: f32, %t: tensor<0xf32>) -> tensor<2xf32> {
  %r = tensor.pad %t low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<0xf32> to tensor<2xf32>
  return %r : tensor<2xf32>
}
