// RUN: %exits 1 nform check %s --form fissioned 2>&1 | FileCheck %s --check-prefix=FISSION
// RUN: %exits 1 nform check %s --form stride-ordered 2>&1 | FileCheck %s --check-prefix=STRIDE
// RUN: nform normalize %s --form stride-ordered --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form stride-ordered
// RUN: nform verify %s %t
// RUN: mlir-opt --lower-affine %s -o %t.scf
// RUN: nform normalize %t.scf --form stride-ordered --check-measure -o %t.scf.ordered
// RUN: nform check %t.scf.ordered --form stride-ordered
// RUN: nform verify %t.scf %t.scf.ordered

// The second statement reads what the first overwrites, so its loop goes first.
// CHECK-LABEL: @shared_load
// CHECK: affine.for
// CHECK-NEXT: affine.load %arg0
// CHECK-NEXT: affine.store %{{.*}}, %arg1
// CHECK: affine.for
// CHECK-NEXT: affine.load %arg0
func.func @shared_load(%a: memref<8xf32>, %b: memref<8xf32>) {
  // FISSION: :[[@LINE+1]]:{{.*}} this loop can be distributed into 2 loops
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %y = arith.mulf %x, %x : f32
    affine.store %y, %a[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @cycle
// CHECK: affine.for
// CHECK-NOT: affine.for
func.func @cycle(%a: memref<9xf32>, %b: memref<9xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<9xf32>
    affine.store %x, %b[%i] : memref<9xf32>
    %y = affine.load %b[%i] : memref<9xf32>
    affine.store %y, %a[%i + 1] : memref<9xf32>
  }
  return
}

// CHECK-LABEL: @two_reductions
// CHECK: %[[SUM:.*]] = affine.for
// CHECK: %[[PRODUCT:.*]] = affine.for
// CHECK: return %[[SUM]], %[[PRODUCT]]
func.func @two_reductions(%a: memref<8xf32>, %first: f32) -> (f32, f32) {
  %r:2 = affine.for %i = 0 to 8 iter_args(%s = %first, %p = %first) -> (f32, f32) {
    %x = affine.load %a[%i] : memref<8xf32>
    %sum = arith.addf %s, %x : f32
    %product = arith.mulf %p, %x : f32
    affine.yield %sum, %product : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

func.func private @log(index)

// CHECK-LABEL: @calls_keep_their_order
// CHECK: affine.for
// CHECK-NOT: affine.for
func.func @calls_keep_their_order(%n: index) {
  affine.for %i = 0 to 4 {
    func.call @log(%i) : (index) -> ()
    func.call @log(%n) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @triangle
// CHECK: %[[N:.*]] = arith.minsi
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to #{{.*}}()[%[[N]]]
// CHECK-NEXT: affine.for %[[I:.*]] = #{{.*}}(%[[J]]) to %[[N]]
// CHECK-NEXT: affine.store %arg2, %arg1[%[[J]], %[[I]]]
func.func @triangle(%n: index, %a: memref<?x?xf32>, %x: f32) {
  // STRIDE: :[[@LINE+1]]:{{.*}} another legal order of these loops has smaller strides
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.store %x, %a[%j, %i] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @strided_band
// CHECK: affine.for
// CHECK-NEXT: affine.for {{.*}} = max {{.*}} to min {{.*}} step 2
func.func @strided_band(%n: index, %a: memref<?x?xf32>, %x: f32) {
  affine.for %i = 1 to %n step 2 {
    affine.for %j = max affine_map<(i) -> (0, i - 3)>(%i) to affine_map<(i) -> (i floordiv 2 + 2)>(%i) {
      affine.store %x, %a[%j, %i] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @illegal_order
// CHECK: affine.for %[[I:.*]] = 1 to 8
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to 7
func.func @illegal_order(%a: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 7 {
      %x = affine.load %a[%j + 1, %i - 1] : memref<8x8xf32>
      affine.store %x, %a[%j, %i] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @tie
// CHECK: affine.for %{{.*}} = 0 to 4
// CHECK-NEXT: affine.for %{{.*}} = 0 to 8
func.func @tie(%a: memref<8x4xf32>, %b: memref<4x8xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%j, %i] : memref<8x4xf32>
      affine.store %x, %b[%i, %j] : memref<4x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @tiles_stay
// CHECK: affine.for %{{.*}} = 0 to 64 step 8
// CHECK-NEXT: affine.for
func.func @tiles_stay(%a: memref<64xf32>, %x: f32) {
  affine.for %t = 0 to 64 step 8 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to affine_map<(t) -> (t + 8)>(%t) {
      affine.store %x, %a[%i] : memref<64xf32>
    }
  }
  return
}
