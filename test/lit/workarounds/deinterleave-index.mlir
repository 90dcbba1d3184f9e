// RUN: not mlir-opt %s --convert-vector-to-llvm 2>&1 | FileCheck %s
// CHECK: vector<4xindex>

func.func @f(%v: vector<4xindex>) -> vector<2xindex> {
  %even, %odd = vector.deinterleave %v : vector<4xindex> -> vector<2xindex>
  return %odd : vector<2xindex>
}
