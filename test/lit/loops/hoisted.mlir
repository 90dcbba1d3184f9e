// RUN: %exits 1 nform check %s --form hoisted 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: nform normalize %s --form hoisted --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form hoisted
// RUN: nform verify %s %t
// RUN: nform normalize %s --form hoisted --may-alias | FileCheck %s --check-prefix=ALIAS

// CHECK-LABEL: @invariant_load
// CHECK: affine.load
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: affine.for
// ALIAS-LABEL: @invariant_load
// ALIAS-NEXT: affine.for
// ALIAS-NEXT: affine.for
// ALIAS-NEXT: affine.load
func.func @invariant_load(%n: index, %s: memref<1xf32>, %out: memref<?x?xf32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      // BEFORE: hoisted.mlir:[[@LINE+1]]:{{.*}} 'affine.load' is invariant, and can leave its loop
      %x = affine.load %s[0] : memref<1xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %out[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// With no trips, %s may be empty.
// CHECK-LABEL: @zero_trips
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load
func.func @zero_trips(%n: index, %s: memref<?xf32>, %out: memref<?xf32>) {
  affine.for %i = 0 to %n {
    %x = affine.load %s[0] : memref<?xf32>
    affine.store %x, %out[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @some_trips
// CHECK: affine.load
// CHECK-NEXT: affine.for
func.func @some_trips(%s: memref<?xf32>, %out: memref<?xf32>) {
  affine.for %i = 0 to 3 {
    %x = affine.load %s[0] : memref<?xf32>
    affine.store %x, %out[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @divisions
// CHECK: arith.floordivsi %arg1, %c7
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.floordivsi %arg1, %arg2
// CHECK-NEXT: arith.remsi %arg1, %c-1
func.func @divisions(%n: index, %a: i32, %b: i32, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c7 = arith.constant 7 : i32
    %minus = arith.constant -1 : i32
    %p = arith.floordivsi %a, %c7 : i32
    %q = arith.floordivsi %a, %b : i32
    %r = arith.remsi %a, %minus : i32
    %s = arith.addi %p, %q : i32
    %t = arith.addi %s, %r : i32
    memref.store %t, %out[%i] : memref<?xi32>
  }
  return
}

// The view holds element 4, and not element 0.
// CHECK-LABEL: @written_through_view
// CHECK: affine.load %arg0[0]
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load %arg0[4]
func.func @written_through_view(%a: memref<8xf32>) {
  %tail = memref.subview %a[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  affine.for %i = 0 to 4 {
    %x = affine.load %a[0] : memref<8xf32>
    %y = affine.load %a[4] : memref<8xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %tail[%i] : memref<4xf32, strided<[1], offset: 4>>
  }
  return
}

func.func private @touch(memref<8xf32>)

// CHECK-LABEL: @written_by_call
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load
func.func @written_by_call(%a: memref<8xf32>, %out: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[0] : memref<8xf32>
    affine.store %x, %out[%i] : memref<4xf32>
    func.call @touch(%a) : (memref<8xf32>) -> ()
  }
  return
}

// Only the trip that writes element 0 has an inner trip. Loading the element on
// the other one would be a race.
// CHECK-LABEL: @racy_if_speculated
// CHECK: affine.for
// CHECK-NEXT: affine.load
func.func @racy_if_speculated(%a: memref<2xf32>, %out: memref<2xf32>, %x: f32) {
  affine.parallel (%p) = (0) to (2) {
    affine.store %x, %a[%p] : memref<2xf32>
    affine.for %i = affine_map<(p) -> (p)>(%p) to 1 {
      %y = affine.load %a[0] : memref<2xf32>
      affine.store %y, %out[%i] : memref<2xf32>
    }
  }
  return
}

// A branch leaves whole, with the load that it holds.
// CHECK-LABEL: @branch_with_load
// CHECK: scf.if
// CHECK-NEXT: memref.load
// CHECK: scf.for
func.func @branch_with_load(%s: memref<i32>, %out: memref<2xi32>, %c: i1, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    %v = scf.if %c -> i32 {
      %loaded = memref.load %s[] : memref<i32>
      scf.yield %loaded : i32
    } else {
      scf.yield %x : i32
    }
    memref.store %v, %out[%i] : memref<2xi32>
  }
  return
}
