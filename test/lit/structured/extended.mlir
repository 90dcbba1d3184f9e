// A user's rule applies to the body that the built-in rules fused.
// RUN: nform normalize %s --load %S/Inputs/my-fused.nf --form my-fused --verify | FileCheck %s

// CHECK: linalg.generic
// CHECK-NEXT: ^bb0(%[[X:[a-z]*]]: f32
// CHECK: linalg.yield %[[X]]
// CHECK-NOT: linalg
func.func @twice(%x: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %a = linalg.negf ins(%x : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  %b = linalg.negf ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %b : tensor<?xf32>
}
