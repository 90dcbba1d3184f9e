// RUN: not mlir-opt %s --convert-vector-to-llvm 2>&1 | FileCheck %s
// CHECK: position out of bounds

func.func @f(%a: vector<2x2xf32>, %b: vector<2x2xf32>) -> vector<3x2xf32> {
  %r = vector.shuffle %a, %b [0, -1, 3] : vector<2x2xf32>, vector<2x2xf32>
  return %r : vector<3x2xf32>
}
