// RUN: %exits 1 nform normalize %s --form no-alias 2>&1 | FileCheck %s

// CHECK: :[[@LINE+3]]:{{.*}} error: cannot reach 'no-alias'
// CHECK-NEXT: both hold arg0[2]
// CHECK: this op takes a view as a whole
func.func @overlapping_copy(%a: memref<8xf32>) {
  %low = memref.subview %a[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %middle = memref.subview %a[2] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
  linalg.copy ins(%low : memref<4xf32, strided<[1]>>) outs(%middle : memref<4xf32, strided<[1], offset: 2>>)
  return
}
