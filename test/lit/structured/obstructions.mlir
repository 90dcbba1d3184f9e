// RUN: %exits 1 nform normalize %s --form in-registers 2>&1 | FileCheck %s
// RUN: %exits 1 nform normalize %s --form generic 2>&1 | FileCheck %s --check-prefix GENERIC
// RUN: %exits 1 nform normalize %s --form unit-dim-free 2>&1 | FileCheck %s --check-prefix UNIT

func.func @overlap(%a: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    // CHECK: :[[@LINE+1]]:{{.*}} error: cannot reach 'in-registers'
    %old = affine.load %a[3] : memref<8xf32>
    // CHECK: :[[@LINE+1]]:{{.*}} rule 'promote-accumulator' is blocked: 'affine.load' may touch the same memory
    %x = affine.load %a[%i] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %a[3] : memref<8xf32>
  }
  return
}

func.func @two_masks(%m: memref<4xf32>, %some: vector<4xi1>, %others: vector<4xi1>, %pad: f32) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 8 {
    %old = vector.transfer_read %m[%c0], %pad, %some : memref<4xf32>, vector<4xf32>
    %new = arith.negf %old : vector<4xf32>
    // CHECK: :[[@LINE+1]]:{{.*}} blocked: 'vector.transfer_write' has another mask
    vector.transfer_write %new, %m[%c0], %others : vector<4xf32>, memref<4xf32>
  }
  return
}

func.func @moving_read(%t: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<8xf32> {
    %old = tensor.extract %a[%c1] : tensor<8xf32>
    // CHECK: :[[@LINE+1]]:{{.*}} blocked: 'tensor.extract' may touch some of the same elements
    %x = tensor.extract %a[%i] : tensor<8xf32>
    %new = arith.addf %old, %x : f32
    %next = tensor.insert %new into %a[%c1] : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

func.func @softmax(%x: memref<8xf32>, %out: memref<8xf32>) {
  // GENERIC: :[[@LINE+1]]:{{.*}} blocked: 'linalg.softmax' decomposes only on tensors
  linalg.softmax dimension(0) ins(%x : memref<8xf32>) outs(%out : memref<8xf32>)
  return
}

// With no rows, the image may be narrower than the result.
func.func @window(%image: memref<?x?xf32>, %filter: memref<2x1xf32>, %out: memref<?x?xf32>) {
  // UNIT: :[[@LINE+1]]:{{.*}} blocked: 'linalg.conv_2d' has a window in dimension 1 of operand #0
  linalg.conv_2d ins(%image, %filter : memref<?x?xf32>, memref<2x1xf32>) outs(%out : memref<?x?xf32>)
  return
}
