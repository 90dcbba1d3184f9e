// RUN: %exits 1 nform check %s --form allocs-hoisted
// RUN: nform normalize %s --form allocs-hoisted --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form allocs-hoisted
// RUN: nform normalize %t --form allocs-hoisted | diff - %t
// RUN: nform verify %s %t

// CHECK-LABEL: @scratch
// CHECK: memref.dim
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: affine.for
// CHECK: }
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc
func.func @scratch(%m: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      %n = memref.dim %m, %c0 : memref<?xf32>
      %t = memref.alloc(%n) : memref<?xf32>
      linalg.negf ins(%m : memref<?xf32>) outs(%t : memref<?xf32>)
      memref.copy %t, %m : memref<?xf32> to memref<?xf32>
      memref.dealloc %t : memref<?xf32>
    }
  }
  return
}

// Trips would race; the next trip reads the old buffer; the size may be
// negative when there is no trip.
// CHECK-LABEL: @stay
// CHECK: scf.forall
// CHECK-NEXT: memref.alloca
// CHECK: scf.for
// CHECK-NEXT: memref.alloc()
// CHECK: scf.for
// CHECK-NEXT: memref.alloc(%arg1)
func.func @stay(%m: memref<4xf32>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.forall (%i) in (4) {
    %own = memref.alloca() : memref<f32>
    memref.store %x, %own[] : memref<f32>
  }
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%old = %m) -> memref<4xf32> {
    %new = memref.alloc() : memref<4xf32>
    linalg.negf ins(%old : memref<4xf32>) outs(%new : memref<4xf32>)
    scf.yield %new : memref<4xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %t = memref.alloc(%n) : memref<?xf32>
    memref.dealloc %t : memref<?xf32>
  }
  return
}
