// RUN: %exits 1 nform check %s --form in-registers
// RUN: nform normalize %s --form in-registers --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form in-registers
// RUN: nform normalize %t --form in-registers | diff - %t
// RUN: nform verify %s %t

// The other accesses never touch a[i], and the loop has no trips for i = 0.
// CHECK-LABEL: @solve
// CHECK: affine.if
// CHECK-NEXT: affine.load
// CHECK-NEXT: %[[SUM:.*]] = affine.for {{.*}} iter_args
// CHECK-NOT: affine.store
// CHECK: affine.yield
// CHECK: affine.store %[[SUM]]
func.func @solve(%a: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %known = affine.load %a[%j] : memref<?xf32>
      %old = affine.load %a[%i] : memref<?xf32>
      %new = arith.subf %old, %known : f32
      affine.store %new, %a[%i] : memref<?xf32>
    }
  }
  return
}

// With no rows, an accumulator shorter than 4 must not be touched.
// CHECK-LABEL: @may_skip
// CHECK: scf.if
// CHECK-NOT: scf.for
// CHECK: vector.transfer_read %arg1
// CHECK: scf.for
// CHECK: scf.yield
// CHECK: vector.transfer_write
func.func @may_skip(%rows: memref<?x4xf32>, %sum: memref<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %n = memref.dim %rows, %c0 : memref<?x4xf32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%seen = %c0) -> index {
    %row = vector.transfer_read %rows[%i, %c0], %pad {in_bounds = [true]} : memref<?x4xf32>, vector<4xf32>
    %old = vector.transfer_read %sum[%c0], %pad {in_bounds = [true]} : memref<?xf32>, vector<4xf32>
    %new = arith.addf %old, %row : vector<4xf32>
    vector.transfer_write %new, %sum[%c0] {in_bounds = [true]} : vector<4xf32>, memref<?xf32>
    scf.yield %i : index
  }
  return %last : index
}

// A slice, and in it two vectors, leave two loops.
// CHECK-LABEL: @tensors
// CHECK: tensor.extract_slice
// CHECK: scf.for {{.*}} -> (vector<4xf32>, vector<4xf32>) {
// CHECK-NOT: tensor
// CHECK: scf.for {{.*}} -> (vector<4xf32>, vector<4xf32>) {
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: scf.yield
// CHECK-COUNT-2: vector.transfer_write
// CHECK: tensor.insert_slice
func.func @tensors(%t: tensor<32xf32>, %at: index, %x: vector<4xf32>) -> tensor<32xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0.0 : f32
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %t) -> tensor<32xf32> {
    %inner = scf.for %j = %c0 to %c4 step %c1 iter_args(%b = %a) -> tensor<32xf32> {
      %tile = tensor.extract_slice %b[%at] [8] [1] : tensor<32xf32> to tensor<8xf32>
      %low = vector.transfer_read %tile[%c0], %pad : tensor<8xf32>, vector<4xf32>
      %high = vector.transfer_read %tile[%c4], %pad : tensor<8xf32>, vector<4xf32>
      %sum = arith.addf %low, %x : vector<4xf32>
      %product = arith.mulf %high, %sum : vector<4xf32>
      %half = vector.transfer_write %sum, %tile[%c0] : vector<4xf32>, tensor<8xf32>
      %both = vector.transfer_write %product, %half[%c4] : vector<4xf32>, tensor<8xf32>
      %next = tensor.insert_slice %both into %b[%at] [8] [1] : tensor<8xf32> into tensor<32xf32>
      scf.yield %next : tensor<32xf32>
    }
    scf.yield %inner : tensor<32xf32>
  }
  return %r : tensor<32xf32>
}

// The stored value is the subscript too.
// CHECK-LABEL: @stores_subscript
// CHECK: scf.yield
// CHECK: memref.store %{{.*}}, %arg0[%arg1]
func.func @stores_subscript(%m: memref<?xindex>, %at: index, %log: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %old = memref.load %m[%at] : memref<?xindex>
    memref.store %old, %log[%i] : memref<4xindex>
    memref.store %at, %m[%at] : memref<?xindex>
  }
  return
}

// The fourth lane is dropped and padded again on every trip.
// CHECK-LABEL: @padded
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
// CHECK: arith.select
// CHECK-NEXT: vector.shuffle
func.func @padded(%t: tensor<3xf32>, %n: index, %pad: f32) -> tensor<3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<3xf32> {
    %old = vector.transfer_read %a[%c0], %pad : tensor<3xf32>, vector<4xf32>
    %new = vector.shuffle %old, %old [3, 0, 1, 2] : vector<4xf32>, vector<4xf32>
    %next = vector.transfer_write %new, %a[%c0] : vector<4xf32>, tensor<3xf32>
    scf.yield %next : tensor<3xf32>
  }
  return %r : tensor<3xf32>
}

// Lanes that are poison need no padding.
// CHECK-LABEL: @masked
// CHECK: vector.mask {{.*}} vector.transfer_read
// CHECK-NEXT: scf.for {{.*}} -> (vector<4xf32>)
// CHECK-NEXT: arith.negf
// CHECK-NEXT: scf.yield
// CHECK: vector.mask {{.*}} vector.transfer_write
func.func @masked(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = ub.poison : f32
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %t) -> tensor<?xf32> {
    %mask = vector.create_mask %n : vector<4xi1>
    %old = vector.mask %mask { vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : tensor<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    %new = arith.negf %old : vector<4xf32>
    %next = vector.mask %mask { vector.transfer_write %new, %a[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<?xf32> } : vector<4xi1> -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
