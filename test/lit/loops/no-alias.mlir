// RUN: %exits 1 nform check %s --form no-alias 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: nform normalize %s --form no-alias --check-measure -o %t
// RUN: FileCheck %s --implicit-check-not=scf.if < %t
// RUN: nform check %t --form no-alias
// RUN: nform verify %s %t

// RUN: %exits 1 nform check %t --form no-alias --may-alias
// RUN: nform normalize %s --form no-alias --may-alias --check-measure -o %t.versioned
// RUN: FileCheck %s --check-prefix=ALIAS < %t.versioned
// RUN: nform check %t.versioned --form no-alias --may-alias
// The prover gives addresses no meaning, but the search for a witness does.
// RUN: nform verify %s %t.versioned --may-alias --unknown warn

// CHECK-LABEL: @shift
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load %arg0[%[[I:.*]]]
// CHECK-NEXT: affine.store %{{.*}}, %arg0[%[[I]] + 1]
// BEFORE: no-alias.mlir:[[@LINE+2]]:{{.*}} error: memrefs that are accessed here may overlap
// BEFORE-NEXT: both hold
func.func @shift(%a: memref<8xf32>) {
  %tail = memref.subview %a[1] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1], offset: 1>>
  affine.for %i = 0 to 7 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %tail[%i] : memref<7xf32, strided<[1], offset: 1>>
  }
  return
}

// CHECK-LABEL: @halves
// CHECK-COUNT-2: memref.subview
func.func @halves(%a: memref<8xf32>) {
  %low = memref.subview %a[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %high = memref.subview %a[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  memref.copy %low, %high : memref<4xf32, strided<[1]>> to memref<4xf32, strided<[1], offset: 4>>
  return
}

memref.global @counter : memref<i32> = dense<0>

// CHECK-LABEL: @two_names
// CHECK-NEXT: memref.get_global
// CHECK-NOT: memref.get_global
func.func @two_names() {
  %old = memref.get_global @counter : memref<i32>
  %x = memref.load %old[] : memref<i32>
  %y = arith.addi %x, %x : i32
  %new = memref.get_global @counter : memref<i32>
  memref.store %y, %new[] : memref<i32>
  return
}

// ALIAS-LABEL: @arguments
// ALIAS-COUNT-2: memref.extract_aligned_pointer_as_index
// ALIAS: %[[SUM:.*]] = scf.if
// ALIAS-NEXT: %[[APART:.*]]:2 = memref.distinct_objects %arg0, %arg1
// ALIAS: affine.load %[[APART]]#0
// ALIAS: } else {
// ALIAS: affine.load %arg0
// ALIAS: return %[[SUM]]
func.func @arguments(%a: memref<?xf32>, %b: memref<?xf32, strided<[?], offset: ?>>, %first: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %sum = affine.for %i = 0 to %n iter_args(%s = %first) -> f32 {
    %x = affine.load %a[%i] : memref<?xf32>
    %next = arith.addf %s, %x : f32
    affine.store %next, %b[%i] : memref<?xf32, strided<[?], offset: ?>>
    affine.yield %next : f32
  }
  return %sum : f32
}
