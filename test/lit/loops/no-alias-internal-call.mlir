// Nothing is assumed at a call within the module, even of a public function.
// RUN: %exits 1 nform check %s --form no-alias
// RUN: nform normalize %s --form no-alias --check-measure | FileCheck %s

// CHECK-LABEL: @shift
// CHECK: memref.distinct_objects
func.func @shift(%from: memref<8xf32>, %to: memref<8xf32>) {
  affine.for %i = 0 to 7 {
    %x = affine.load %from[%i] : memref<8xf32>
    affine.store %x, %to[%i + 1] : memref<8xf32>
  }
  return
}

func.func @smear(%a: memref<8xf32>) {
  call @shift(%a, %a) : (memref<8xf32>, memref<8xf32>) -> ()
  return
}
