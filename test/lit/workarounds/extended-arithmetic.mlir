// RUN: mlir-opt %s --convert-arith-to-llvm | FileCheck %s
// CHECK: arith.addui_extended

func.func @f(%v: vector<2x2xi32>) -> vector<2x2xi1> {
  %sum, %carry = arith.addui_extended %v, %v : vector<2x2xi32>, vector<2x2xi1>
  return %carry : vector<2x2xi1>
}
