// RUN: %exits 1 nform check %s --form folded
// RUN: nform normalize %s --form folded --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form folded
// RUN: nform normalize %t --form folded | diff - %t

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0, %arg0, %arg2
func.func @identities(%x: i32, %y: i32, %f: f32) -> (i32, i32, f32) {
  %zero = arith.constant 0 : i32
  %negative_zero = arith.constant -0.0 : f32
  %a = arith.addi %zero, %x : i32
  %d = arith.subi %x, %y : i32
  %b = arith.addi %d, %y : i32
  %c = arith.addf %f, %negative_zero : f32
  return %a, %b, %c : i32, i32, f32
}

// CHECK-LABEL: @constants
// CHECK-DAG: arith.constant dense<[4, 6]>
// CHECK-DAG: index.constant -5
// CHECK-NOT: arith
// CHECK: return
func.func @constants() -> (vector<2xi8>, index) {
  %a = arith.constant dense<[1, 2]> : vector<2xi8>
  %b = arith.constant dense<[3, 4]> : vector<2xi8>
  %sum = arith.addi %a, %b : vector<2xi8>
  %n = arith.constant -11 : index
  %two = arith.constant 2 : index
  %q = index.ceildivs %n, %two
  return %sum, %q : vector<2xi8>, index
}

// Upstream folds each of these, wrongly.
// CHECK-LABEL: @wrong_folds
// CHECK: arith.minnumf
// CHECK-COUNT-2: arith.index_castui
// CHECK: index.ceildivs
func.func @wrong_folds(%x: f32, %i: index) -> (f32, index, index) {
  %infinity = arith.constant 0x7F800000 : f32
  %m = arith.minnumf %x, %infinity : f32
  %narrow = arith.index_castui %i : index to i32
  %wide = arith.index_castui %narrow : i32 to index
  %lowest = arith.constant -9223372036854775808 : index
  %two = arith.constant 2 : index
  %q = index.ceildivs %lowest, %two
  return %m, %wide, %q : f32, index, index
}

// CHECK-LABEL: @repeats
// CHECK-NEXT: %[[P:.*]] = arith.muli %arg0, %arg1 : i32
// CHECK-NEXT: %[[Z:.*]] = arith.constant 0
// CHECK-NEXT: %[[N:.*]] = arith.muli %arg0, %arg1 overflow<nsw>
// CHECK-NEXT: return %[[P]], %[[Z]], %[[N]]
func.func @repeats(%x: i32, %y: i32) -> (i32, i32, i32) {
  %a = arith.muli %x, %y : i32
  %b = arith.muli %y, %x : i32
  %zero = arith.subi %a, %b : i32
  %flagged = arith.muli %x, %y overflow<nsw> : i32
  return %b, %zero, %flagged : i32, i32, i32
}

// Neither branch dominates the other, and a store comes between the loads.
// CHECK-LABEL: @not_repeats
// CHECK-COUNT-2: arith.divsi
// CHECK: memref.load
// CHECK: memref.load
func.func @not_repeats(%c: i1, %x: i32, %y: i32, %m: memref<i32>) -> (i32, i32) {
  %r = scf.if %c -> i32 {
    %q = arith.divsi %x, %y : i32
    scf.yield %q : i32
  } else {
    %q = arith.divsi %x, %y : i32
    scf.yield %q : i32
  }
  %before = memref.load %m[] : memref<i32>
  memref.store %r, %m[] : memref<i32>
  %after = memref.load %m[] : memref<i32>
  return %before, %after : i32, i32
}

// CHECK-LABEL: @control
// CHECK-NOT: scf.if
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%[[S:[a-z0-9]*]] = %arg1) -> (f32)
// CHECK-NEXT: arith.addf %[[S]], %arg1
// CHECK-NEXT: scf.yield
// CHECK-NOT: scf.for
// CHECK: return %[[SUM]]
func.func @control(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %r = scf.if %true -> f32 {
    %sum:3 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x, %same = %x, %unused = %x) -> (f32, f32, f32) {
      %next = arith.addf %s, %same : f32
      %wasted = arith.mulf %unused, %next : f32
      scf.yield %next, %same, %wasted : f32, f32, f32
    }
    scf.yield %sum#0 : f32
  } else {
    scf.yield %x : f32
  }
  %never = scf.for %i = %c1 to %c0 step %c1 iter_args(%s = %r) -> f32 {
    %next = arith.negf %s : f32
    scf.yield %next : f32
  }
  return %never : f32
}

// CHECK-LABEL: @sizes
// CHECK: affine.for %{{.*}} = 0 to 8
// CHECK-NEXT: affine.store %arg1, %arg0
func.func @sizes(%m: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %any = memref.cast %m : memref<8xf32> to memref<?xf32>
  %n = memref.dim %any, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %j = affine.apply affine_map<(d0) -> (d0)>(%i)
    affine.store %x, %any[%j] : memref<?xf32>
  }
  return
}
