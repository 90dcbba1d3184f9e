// The load seems to use %i, but would not once it is printed.
// RUN: nform normalize %s --form hoisted --verify -o %t && nform check %t --form hoisted
// RUN: FileCheck %s < %t
// CHECK: affine.load %arg0[%arg2]
// CHECK-NEXT: affine.for
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %n: index) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i * 0 + %n] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}
