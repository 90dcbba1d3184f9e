// RUN: %exits 1 nform check %s --form forall-nest 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: nform normalize %s --form forall-nest --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form forall-nest
// RUN: nform verify %s %t
// RUN: %exits 1 nform check %t --form perfect-nest
// RUN: nform normalize %s --form perfect-nest --check-measure -o %t.sequential
// RUN: not grep -E 'parallel|forall' %t.sequential
// RUN: nform check %t.sequential --form forall-nest
// RUN: nform verify %s %t.sequential

// Each trip of the parallel loop gets its own sum.
// CHECK-LABEL: @outside
// CHECK: memref.alloc
// CHECK-COUNT-3: scf.forall
func.func @outside(%n: index, %a: memref<?x8xf32>, %norms: memref<?xf32>, %first: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.forall (%i) in (%n) {
    %sum = scf.for %j = %c0 to %c8 step %c1 iter_args(%s = %first) -> f32 {
      %x = memref.load %a[%i, %j] : memref<?x8xf32>
      %next = arith.addf %s, %x : f32
      scf.yield %next : f32
    }
    %norm = math.sqrt %sum : f32
    memref.store %norm, %norms[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @inside
// CHECK: affine.for
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.for
func.func @inside(%n: index, %a: memref<4x8xf32>) {
  affine.for %t = 0 to %n {
    // BEFORE: :[[@LINE+1]]:{{.*}} this parallel loop is inside a sequential one
    affine.parallel (%i, %j) = (0, 0) to (4, 8) {
      %x = affine.load %a[%i, %j] : memref<4x8xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %a[%i, %j] : memref<4x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @reductions
// CHECK: affine.parallel
// CHECK: scf.parallel
func.func @reductions(%a: memref<4x8xi32>, %first: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %common = affine.parallel (%i, %j) = (0, 0) to (4, 8) reduce ("andi") -> i32 {
    %x = affine.load %a[%i, %j] : memref<4x8xi32>
    affine.yield %x : i32
  }
  %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%first) -> i32 {
    %x = memref.load %a[%i, %i] : memref<4x8xi32>
    scf.reduce(%x : i32) {
    ^bb0(%l: i32, %r: i32):
      %both = arith.addi %l, %r : i32
      scf.reduce.return %both : i32
    }
  }
  return %common, %sum : i32, i32
}

// CHECK-LABEL: @tensor_tiles
// CHECK: scf.forall
func.func @tensor_tiles(%from: tensor<8xf32>, %to: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%out = %to) -> tensor<8xf32> {
    %tile = tensor.extract_slice %from[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
