// RUN: %exits 1 nform check %s --form affine
// RUN: nform normalize %s --form affine --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form affine
// The input is not affine, so a search for a witness is all that is sure to run.
// RUN: nform verify %s %t --unknown warn

// CHECK-LABEL: @counted_while
// CHECK: scf.for
// CHECK-NOT: scf.while
func.func @counted_while(%n: i32, %a: memref<?xf32>, %x: f32) -> i32 {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %end = scf.while (%i = %zero) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %at = arith.index_cast %i : i32 to index
    memref.store %x, %a[%at] : memref<?xf32>
    %next = arith.addi %i, %two overflow<nsw> : i32
    scf.yield %next : i32
  }
  return %end : i32
}

// CHECK-LABEL: @local_variable
// CHECK-NOT: memref.load
func.func @local_variable(%n: index, %a: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = memref.alloc() : memref<1xindex>
  scf.for %i = %c0 to %n step %c1 {
    %twice = arith.addi %i, %i : index
    memref.store %twice, %k[%c0] : memref<1xindex>
    %at = memref.load %k[%c0] : memref<1xindex>
    memref.store %x, %a[%at] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @carried_counter
// CHECK: arith.floordivsi
// CHECK: arith.index_cast %{{.*}} : index to i32
func.func @carried_counter(%n: i32, %a: memref<?xf32>, %x: f32) -> i32 {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %end = scf.for %i = %c1 to %n step %c3 iter_args(%left = %n) -> i32 : i32 {
    %at = arith.index_cast %left : i32 to index
    memref.store %x, %a[%at] : memref<?xf32>
    %next = arith.subi %left, %c1 : i32
    scf.yield %next : i32
  }
  return %end : i32
}

// CHECK-LABEL: @loaded_bound
// CHECK: memref.load
// CHECK: scf.for
// CHECK: scf.for
func.func @loaded_bound(%n: index, %size: memref<index>, %a: memref<?x?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %m = memref.load %size[] : memref<index>
    scf.for %j = %c0 to %m step %c1 {
      memref.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @branch_on_data
// CHECK-NOT: scf.if
// CHECK: arith.select
func.func @branch_on_data(%a: memref<8xf32>, %limit: f32) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %large = arith.cmpf ogt, %x, %limit : f32
    %y = scf.if %large -> f32 {
      %less = arith.subf %x, %limit : f32
      scf.yield %less : f32
    } else {
      scf.yield %x : f32
    }
    affine.store %y, %a[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @counter_in_memory
// CHECK: scf.for {{.*}} iter_args
// CHECK-NOT: memref.load
// CHECK: }
func.func @counter_in_memory(%n: index, %a: memref<?xf32>, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = memref.alloca() : memref<index>
  memref.store %c0, %k[] : memref<index>
  scf.for %i = %c1 to %n step %c1 {
    %at = memref.load %k[] : memref<index>
    memref.store %x, %a[%at] : memref<?xf32>
    %next = arith.addi %at, %c1 : index
    memref.store %next, %k[] : memref<index>
  }
  %count = memref.load %k[] : memref<index>
  return %count : index
}
