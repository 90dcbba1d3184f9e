// RUN: nform apply %s %s --verify | FileCheck %s

// A second counter is no dependence between the trips.
// CHECK-LABEL: func.func @spread
// CHECK-NOT: memref.alloca
// CHECK: scf.forall
func.func @spread(%from: memref<?xf32>, %to: memref<?xf32>, %n: index) -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %end = scf.for %i = %c1 to %n step %c2 iter_args(%k = %c2) -> index {
    %x = memref.load %from[%i] : memref<?xf32>
    memref.store %x, %to[%k] : memref<?xf32>
    %next = arith.addi %k, %c3 : index
    scf.yield %next : index
  }
  return %end : index
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.parallelize %loop into_forall
    transform.yield
  }
}
