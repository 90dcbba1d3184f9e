// RUN: %exits 1 nform check %s --form zero-based 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: nform normalize %s --form zero-based --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form zero-based
// RUN: nform verify %s %t

// CHECK: #[[TRIPS:.*]] = affine_map<()[s0] -> (s0 floordiv 3)>
// CHECK-LABEL: @strided
// CHECK: %[[N:.*]] = arith.minsi
// CHECK-NEXT: affine.for %[[K:.*]] = 0 to #[[TRIPS]]()[%[[N]]] {
// CHECK-NEXT: affine.store %arg2, %arg1[%[[K]] * 3 + 2]
func.func @strided(%n: index, %a: memref<?xf32>, %x: f32) {
  // BEFORE: zero-based.mlir:[[@LINE+1]]:{{.*}} the step of this loop is not 1
  affine.for %i = 2 to %n step 3 {
    affine.store %x, %a[%i] : memref<?xf32>
  }
  return
}

// The start is no affine dimension, so the access leaves the dialect. The nest
// stays perfect.
// CHECK-LABEL: @from_maximum
// CHECK: affine.for
// CHECK-NEXT: affine.for %{{.*}} = 0 to min
// CHECK-NEXT: affine.max
// CHECK: memref.store
func.func @from_maximum(%n: index, %a: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to %n {
    // BEFORE: zero-based.mlir:[[@LINE+1]]:{{.*}} this loop does not start at 0
    affine.for %j = max affine_map<(i) -> (i - 2, 0)>(%i) to %n {
      affine.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The distance between the bounds does not fit an i8.
// CHECK-LABEL: @narrow
// CHECK: scf.for %{{.*}} = %c0 to %{{.*}} step %c1 iter_args
// CHECK: arith.index_cast %{{.*}} : index to i8
func.func @narrow(%from: i8, %to: i8) -> i8 {
  %step = arith.constant 1 : i8
  %sum = scf.for %i = %from to %to step %step iter_args(%s = %step) -> i8 : i8 {
    %next = arith.xori %s, %i : i8
    scf.yield %next : i8
  }
  return %sum : i8
}

// CHECK-LABEL: @parallel
// CHECK: %[[N:.*]] = arith.minsi
// CHECK: affine.parallel (%{{.*}}, %{{.*}}) = (0, 0) to (symbol(%[[N]]) - 1, 3) {
// CHECK: scf.parallel (%{{.*}}) = (%c0{{.*}}) to
// CHECK: scf.forall (%{{.*}}, %{{.*}}) in (%{{.*}}, 2) {
func.func @parallel(%n: index, %a: memref<?x8xf32>, %x: f32, %y: f32) {
  %c2 = arith.constant 2 : index
  affine.parallel (%i, %j) = (1, 2) to (%n, 8) step (1, 2) {
    affine.store %x, %a[%i, %j] : memref<?x8xf32>
  }
  scf.parallel (%i) = (%c2) to (%n) step (%c2) {
    memref.store %y, %a[%i, %c2] : memref<?x8xf32>
  }
  scf.forall (%i, %j) = (3, 1) to (%n, 8) step (1, 4) {
    memref.store %y, %a[%i, %j] : memref<?x8xf32>
  }
  return
}

// CHECK-LABEL: @stays_perfect
// CHECK: scf.for
// CHECK-NEXT: scf.for
func.func @stays_perfect(%n: index, %a: memref<?x?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      memref.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @unsigned
// CHECK: arith.maxui
// CHECK: scf.for unsigned %{{.*}} = %c0_i8 to %{{.*}} step %c1_i8
func.func @unsigned() -> i8 {
  %from = arith.constant 100 : i8
  %to = arith.constant 200 : i8
  %step = arith.constant 7 : i8
  %sum = scf.for unsigned %i = %from to %to step %step iter_args(%s = %step) -> i8 : i8 {
    %next = arith.addi %s, %i : i8
    scf.yield %next : i8
  }
  return %sum : i8
}
