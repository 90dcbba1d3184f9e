// The inner `alternatives` replaces the function on which the outer one tries its branch.
// RUN: nform apply %s --verify | FileCheck %s --check-prefix=UNDONE
// UNDONE: affine.for {{.*}} = 1 to 8
// UNDONE-NEXT: affine.for {{.*}} = 0 to 3

// RUN: sed '/^ *transform.nform.reverse/d' %s | nform apply - --verify | FileCheck %s --check-prefix=KEPT
// KEPT-COUNT-1: affine.for
// KEPT-NOT:     affine.for
// KEPT-COUNT-3: affine.store
// KEPT:         func.func @next

func.func @f(%a: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 3 {
      %v = affine.load %a[%i - 1, %j + 1] : memref<8x8xf32>
      affine.store %v, %a[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @next() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} attributes {sym_name = "f"} in %root : (!op) -> !op
    transform.alternatives %f : !op {
    ^bb0(%outer: !op):
      %done = transform.alternatives %outer : !op -> !op {
      ^bb0(%inner: !op):
        %j = transform.nform.loops %inner at [1]
        transform.nform.unroll %j
        transform.yield %inner : !op
      }
      %i = transform.nform.loops %done
      transform.nform.reverse %i
    }, {
    ^bb0(%outer: !op):
    }
    transform.yield
  }
}
