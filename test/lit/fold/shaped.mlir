// RUN: nform normalize %s --form folded --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form folded
// RUN: nform verify %s %t

// CHECK-LABEL: @forwarded
// CHECK-NEXT: arith.constant 0
// CHECK-NEXT: %[[T:.*]] = vector.transfer_write %arg2, %arg0{{.*}} {in_bounds = [true]}
// CHECK-NEXT: return %[[T]], %arg2
func.func @forwarded(%t: tensor<8xf32>, %old: vector<4xf32>, %new: vector<4xf32>, %pad: f32) -> (tensor<8xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %first = vector.transfer_write %old, %t[%c0] : vector<4xf32>, tensor<8xf32>
  %second = vector.transfer_write %new, %first[%c0] : vector<4xf32>, tensor<8xf32>
  %read = vector.transfer_read %second[%c0], %pad : tensor<8xf32>, vector<4xf32>
  return %second, %read : tensor<8xf32>, vector<4xf32>
}

// The last lane is padding, and the second write leaves part of the first.
// CHECK-LABEL: @not_forwarded
// CHECK-COUNT-2: vector.transfer_write
// CHECK: vector.transfer_read
func.func @not_forwarded(%t: tensor<4xf32>, %old: vector<4xf32>, %new: vector<4xf32>, %pad: f32) -> (tensor<4xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = vector.transfer_write %old, %t[%c0] : vector<4xf32>, tensor<4xf32>
  %second = vector.transfer_write %new, %first[%c1] : vector<4xf32>, tensor<4xf32>
  %read = vector.transfer_read %second[%c1], %pad : tensor<4xf32>, vector<4xf32>
  return %second, %read : tensor<4xf32>, vector<4xf32>
}

// These need the prover.
// CHECK-LABEL: @proved
// CHECK-NEXT: return %arg0, %arg2, %arg3
func.func @proved(%v: vector<2x3xf32>, %t: tensor<?xf32>, %n: index, %x: f32) -> (vector<2x3xf32>, index, f32) {
  %c0 = arith.constant 0 : index
  %back = vector.extract_strided_slice %v {offsets = [0], sizes = [2], strides = [1]} : vector<2x3xf32> to vector<2x3xf32>
  %slice = tensor.extract_slice %t[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  %size = tensor.dim %slice, %c0 : tensor<?xf32>
  %splat = vector.broadcast %x : f32 to vector<4xf32>
  %lane = vector.extract %splat[2] : f32 from vector<4xf32>
  return %back, %size, %lane : vector<2x3xf32>, index, f32
}

// Upstream folds this to a splat, although two elements are padding.
// CHECK-LABEL: @padded_splat
// CHECK: linalg.pack
func.func @padded_splat(%pad: f32, %tiles: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %ones = arith.constant dense<1.0> : tensor<6xf32>
  %r = linalg.pack %ones padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %tiles : tensor<6xf32> -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// Upstream's folder gives a constant, which cannot have a dynamic shape.
// CHECK-LABEL: func @dynamic_self_comparison
// CHECK-NEXT:    arith.cmpi
func.func @dynamic_self_comparison(%t: tensor<?xi8>) -> tensor<?xi1> {
  %r = arith.cmpi ne, %t, %t : tensor<?xi8>
  return %r : tensor<?xi1>
}
