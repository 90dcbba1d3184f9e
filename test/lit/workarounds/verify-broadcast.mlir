// The verifier takes a repeated dimension for two, and reads past the input's shape.
// RUN: not mlir-opt %s 2>&1 | FileCheck %s
// CHECK: input dim 1 should match

func.func @f(%a: tensor<2xf32>, %out: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %r = linalg.broadcast ins(%a : tensor<2xf32>) outs(%out : tensor<2x2x2xf32>) dimensions = [1, 1]
  return %r : tensor<2x2x2xf32>
}
