// RUN: not nform-opt %S/Inputs/two-nests.mlir --nform-check=form=perfect-nest
// RUN: nform-opt %S/Inputs/two-nests.mlir --nform-normalize=form=perfect-nest --nform-check=form=perfect-nest
// RUN: not nform-opt %S/Inputs/two-nests.mlir --nform-check=form=perfect 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: error: unknown form 'perfect'

// RUN: nform-opt %s --nform-apply | FileCheck %s
// RUN: nform apply %s | FileCheck %s
// RUN: %plugin_host %s --load-dialect-plugin=%build/lib/nform-plugin.so --load-pass-plugin=%build/lib/nform-plugin.so \
// RUN:   --pass-pipeline='builtin.module(nform-apply,func.func(nform-check{form=perfect-nest}))' | FileCheck %s
// CHECK:      affine.for %{{.*}} = 0 to 8
// CHECK-NEXT:   affine.for %{{.*}} = 0 to 4
// CHECK-NOT:  transform

// The ops print as they parse.
// RUN: nform-opt %root/examples/schedules/seidel-2d.mlir -o %t.mlir
// RUN: nform-opt %t.mlir | diff - %t.mlir

func.func @fill(%c: memref<f32>, %A: memref<8x4xf32>) {
  affine.for %i = 0 to 4 {
    %v = affine.load %c[] : memref<f32>
    affine.for %j = 0 to 8 {
      affine.store %v, %A[%j, %i] : memref<8x4xf32>
    }
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %i, %j = transform.nform.loops %root function @fill : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.nform.interchange %i, %j : !transform.any_op, !transform.any_op
    transform.yield
  }
}
