// RUN: not mlir-opt %s --convert-to-llvm 2>&1 | FileCheck %s
// CHECK: 'llvm.intr.sincos' op operand #0 must be

func.func @f(%v: vector<3x2xf32>) -> vector<3x2xf32> {
  %sin, %cos = math.sincos %v : vector<3x2xf32>
  return %cos : vector<3x2xf32>
}
