// RUN: mlir-opt %s --convert-scf-to-cf | FileCheck %s
// CHECK: arith.index_cast {{.*}} index to i32

func.func @f(%key: index, %a: f32, %b: f32) -> f32 {
  %r = scf.index_switch %key -> f32
  case 0 { scf.yield %a : f32 }
  default { scf.yield %b : f32 }
  return %r : f32
}
