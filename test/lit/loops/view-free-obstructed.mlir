// RUN: %exits 1 nform normalize %s --form view-free 2>&1 | FileCheck %s

func.func @every_other(%a: memref<16xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %s = memref.subview %a[0] [8] [2] : memref<16xf32> to memref<8xf32, strided<[2]>>
  // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'view-free'
  // CHECK: the lanes of this vector are not neighbours
  %v = vector.transfer_read %s[%c0], %pad {in_bounds = [true]} : memref<8xf32, strided<[2]>>, vector<4xf32>
  return %v : vector<4xf32>
}

func.func @bytes(%bytes: memref<16xi8>) -> f32 {
  %c0 = arith.constant 0 : index
  %floats = memref.view %bytes[%c0][] : memref<16xi8> to memref<4xf32>
  // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'view-free'
  // CHECK: no subscripts of its source name this view's elements
  %x = memref.load %floats[%c0] : memref<4xf32>
  return %x : f32
}
