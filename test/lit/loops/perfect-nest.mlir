// RUN: %exits 1 nform check %s --form perfect-nest 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: nform normalize %s --form perfect-nest --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form perfect-nest
// RUN: nform verify %s %t
// RUN: mlir-opt --lower-affine %s -o %t.scf
// RUN: nform normalize %t.scf --form perfect-nest --check-measure -o %t.scf.perfect
// RUN: nform check %t.scf.perfect --form perfect-nest
// RUN: nform verify %t.scf %t.scf.perfect

// One load may leave the nest. The other may be out of bounds if %n is 0.
// CHECK-LABEL: @loads_between
// CHECK-NEXT: affine.load %arg1[]
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load %arg2[0]
func.func @loads_between(%n: index, %s: memref<f32>, %v: memref<?xf32>, %a: memref<?x?xf32>) {
  // BEFORE: :[[@LINE+2]]:{{.*}} error: this loop holds other ops besides a loop
  // BEFORE-NEXT: :[[@LINE+2]]:{{.*}} note: 'affine.load' is here
  affine.for %i = 0 to %n {
    %x = affine.load %s[] : memref<f32>
    %y = affine.load %v[0] : memref<?xf32>
    affine.for %j = 0 to %n {
      %z = arith.mulf %x, %y : f32
      affine.store %z, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The sum is built where it is stored.
// CHECK-LABEL: @sum_in_place
// CHECK-NEXT: affine.for %[[I:.*]] = 0
// CHECK-NEXT: affine.store %arg3, %arg2[%[[I]]]
// CHECK-NEXT: }
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.for
// CHECK-NOT: memref.alloc
func.func @sum_in_place(%n: index, %a: memref<?x?xf32>, %sums: memref<?xf32>, %first: f32) {
  affine.for %i = 0 to %n {
    %sum = affine.for %j = 0 to %n iter_args(%s = %first) -> f32 {
      %x = affine.load %a[%i, %j] : memref<?x?xf32>
      %next = arith.addf %s, %x : f32
      affine.yield %next : f32
    }
    affine.store %sum, %sums[%i] : memref<?xf32>
  }
  return
}

// The loop reads the place of its sum, which must not be built there.
// CHECK-LABEL: @sum_reads_its_place
// CHECK: memref.alloca() : memref<f32>
func.func @sum_reads_its_place(%n: index, %v: memref<?xf32>, %first: f32) {
  affine.for %i = 0 to %n {
    %sum = affine.for %j = 0 to %n iter_args(%s = %first) -> f32 {
      %x = affine.load %v[%j] : memref<?xf32>
      %next = arith.addf %s, %x : f32
      affine.yield %next : f32
    }
    affine.store %sum, %v[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @scalar_expansion
// CHECK: %[[TOTALS:.*]] = memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK-NOT: affine.if
// CHECK: memref.dealloc %[[TOTALS]]
func.func @scalar_expansion(%n: index, %a: memref<?x?xf32>, %first: f32) {
  affine.for %i = 1 to %n {
    %sum = affine.for %j = 0 to %n iter_args(%s = %first) -> f32 {
      %x = affine.load %a[%i, %j] : memref<?x?xf32>
      %next = arith.addf %s, %x : f32
      affine.yield %next : f32
    }
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i, %j] : memref<?x?xf32>
      %share = arith.divf %x, %sum : f32
      affine.store %share, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// As a C front end writes it.
// CHECK-LABEL: @c_style
// CHECK: memref.alloc(%{{.*}}) : memref<?xf64>
// CHECK-NOT: scf.if
// CHECK: return
func.func @c_style(%n: i32, %a: memref<?x16xf64>, %y: memref<?xf64>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f64
  %sum = memref.alloca() : memref<f64>
  %undef = llvm.mlir.undef : f64
  affine.store %undef, %sum[] : memref<f64>
  scf.for %i = %c0 to %n step %c1 : i32 {
    %row = arith.index_cast %i : i32 to index
    affine.store %zero, %sum[] : memref<f64>
    %end = arith.addi %i, %c1 overflow<nsw> : i32
    scf.for %j = %c0 to %end step %c1 : i32 {
      %column = arith.index_cast %j : i32 to index
      %x = memref.load %a[%row, %column] : memref<?x16xf64>
      %old = affine.load %sum[] : memref<f64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sum[] : memref<f64>
    }
    %total = affine.load %sum[] : memref<f64>
    memref.store %total, %y[%row] : memref<?xf64>
  }
  return
}

// The inner loop may have no trips, or a negative count, and overwrites the
// element that was loaded.
// CHECK-LABEL: @under_guard
// CHECK: affine.for
// CHECK-NEXT: affine.max
// CHECK-NEXT: affine.for
// CHECK-COUNT-3: affine.if
func.func @under_guard(%n: index, %m: index, %v: memref<?xf32>) {
  affine.for %i = 0 to %n {
    %x = affine.load %v[%i] : memref<?xf32>
    affine.for %j = 0 to %m step 2 {
      %y = affine.load %v[%j] : memref<?xf32>
      %z = arith.subf %x, %y : f32
      affine.store %z, %v[%j] : memref<?xf32>
    }
    affine.store %x, %v[%i + 1] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @under_condition
// CHECK: affine.for
// CHECK-NEXT: affine.for
// CHECK: scf.if
func.func @under_condition(%n: index, %keep: memref<?xi1>, %a: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to %n {
    %kept = affine.load %keep[%i] : memref<?xi1>
    scf.if %kept {
    } else {
      affine.for %j = 0 to %n {
        affine.store %x, %a[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}
