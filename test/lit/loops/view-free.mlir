// RUN: %exits 1 nform check %s --form view-free 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: nform normalize %s --form view-free --check-measure -o %t
// RUN: FileCheck %s --implicit-check-not=subview --implicit-check-not=_shape --implicit-check-not=_slice < %t
// RUN: nform check %t --form view-free
// RUN: nform verify %s %t

// CHECK-LABEL: @slice_of_transpose
// CHECK: affine.store %arg2, %arg0[%{{.*}} * 2 + 1, symbol(%arg1)]
func.func @slice_of_transpose(%a: memref<8x6xf32>, %row: index, %x: f32) {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<8x6xf32> to memref<6x8xf32, strided<[1, 6]>>
  %s = memref.subview %t[%row, 1] [1, 4] [1, 2]
      : memref<6x8xf32, strided<[1, 6]>> to memref<4xf32, strided<[12], offset: ?>>
  affine.for %i = 0 to 4 {
    // BEFORE: view-free.mlir:[[@LINE+1]]:{{.*}} this access goes through a view
    affine.store %x, %s[%i] : memref<4xf32, strided<[12], offset: ?>>
  }
  return
}

// CHECK-LABEL: @reshapes
// CHECK: affine.load %arg0[(%[[I:.*]] * 3 + %[[J:.*]]) floordiv 6, (%[[I]] * 3 + %[[J]]) mod 6]
// CHECK: affine.store %{{.*}}, %arg1[%[[I]] * 5 + %[[J]] + 2]
func.func @reshapes(%a: memref<2x6xf32>, %b: memref<32xf32>) {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x6xf32> into memref<12xf32>
  %rows = memref.expand_shape %flat [[0, 1]] output_shape [4, 3] : memref<12xf32> into memref<4x3xf32>
  %out = memref.reinterpret_cast %b to offset: [2], sizes: [4, 3], strides: [5, 1]
      : memref<32xf32> to memref<4x3xf32, strided<[5, 1], offset: 2>>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %rows[%i, %j] : memref<4x3xf32>
      affine.store %x, %out[%i, %j] : memref<4x3xf32, strided<[5, 1], offset: 2>>
    }
  }
  return
}

// Lanes past the end of the view must still read the padding.
// CHECK-LABEL: @padded_read
// CHECK: %[[MASK:.*]] = vector.create_mask %arg1
// CHECK: vector.transfer_read %arg0[%{{.*}}], %arg2, %[[MASK]]
func.func @padded_read(%a: memref<16xf32>, %n: index, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %s = memref.subview %a[2] [%n] [1] : memref<16xf32> to memref<?xf32, strided<[1], offset: 2>>
  %v = vector.transfer_read %s[%c0], %pad : memref<?xf32, strided<[1], offset: 2>>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @column
// CHECK: vector.transfer_read %arg0{{.*}} permutation_map = #
// CHECK: vector.store %{{.*}}, %arg1
func.func @column(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %pad: f32) {
  %c1 = arith.constant 1 : index
  %column = memref.subview %a[0, 3] [8, 1] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[8], offset: 3>>
  %row = memref.subview %b[2, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: 16>>
  %v = vector.transfer_read %column[%c1], %pad {in_bounds = [true]}
      : memref<8xf32, strided<[8], offset: 3>>, vector<4xf32>
  vector.store %v, %row[%c1] : memref<8xf32, strided<[1], offset: 16>>, vector<4xf32>
  return
}

// CHECK-LABEL: @tensor_tile
// CHECK: vector.transfer_read %arg0
// CHECK: %[[WRITTEN:.*]] = vector.transfer_write %{{.*}}, %arg0
// CHECK: return %[[WRITTEN]]
func.func @tensor_tile(%t: tensor<16xf32>, %at: index, %pad: f32) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %tile = tensor.extract_slice %t[%at] [4] [1] : tensor<16xf32> to tensor<4xf32>
  %v = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : tensor<4xf32>, vector<4xf32>
  %w = arith.mulf %v, %v : vector<4xf32>
  %new = vector.transfer_write %w, %tile[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
  %r = tensor.insert_slice %new into %t[%at] [4] [1] : tensor<4xf32> into tensor<16xf32>
  return %r : tensor<16xf32>
}
