// RUN: %exits 1 nform check %s --form generic
// RUN: nform normalize %s --form generic --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form generic
// RUN: nform normalize %t --form generic | diff - %t
// RUN: nform verify %s %t

// CHECK-LABEL: @unsigned_matmul
// CHECK: linalg.generic
// CHECK-COUNT-2: arith.extui
func.func @unsigned_matmul(%a: tensor<?x4xi8>, %b: tensor<4x3xi8>, %c: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<?x4xi8>, tensor<4x3xi8>) outs(%c : tensor<?x3xi32>) -> tensor<?x3xi32>
  return %r : tensor<?x3xi32>
}

// CHECK-LABEL: @buffers
// CHECK-COUNT-3: linalg.generic
func.func @buffers(%x: f32, %a: memref<8xf32>, %b: memref<8xf32>, %sum: memref<f32>) {
  linalg.fill ins(%x : f32) outs(%a : memref<8xf32>)
  linalg.map { arith.negf } ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%b : memref<8xf32>) outs(%sum : memref<f32>) dimensions = [0]
  return
}

// CHECK-LABEL: @softmax
// CHECK: math.exp
// CHECK: arith.divf
func.func @softmax(%x: tensor<2x5xf32>, %out: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %r = linalg.softmax dimension(1) ins(%x : tensor<2x5xf32>) outs(%out : tensor<2x5xf32>) -> tensor<2x5xf32>
  return %r : tensor<2x5xf32>
}

// CHECK-LABEL: @pack
// CHECK: tensor.pad
// CHECK-COUNT-2: linalg.generic
// CHECK: tensor.extract_slice
func.func @pack(%x: tensor<7x6xf32>, %pad: f32, %tiles: tensor<2x3x4x2xf32>) -> (tensor<2x3x4x2xf32>, tensor<7x6xf32>) {
  %packed = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %tiles : tensor<7x6xf32> -> tensor<2x3x4x2xf32>
  %flat = linalg.unpack %tiles inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %x : tensor<2x3x4x2xf32> -> tensor<7x6xf32>
  return %packed, %flat : tensor<2x3x4x2xf32>, tensor<7x6xf32>
}
