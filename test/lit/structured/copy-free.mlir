// RUN: %exits 1 nform check %s --form copy-free
// RUN: nform normalize %s --form copy-free --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form copy-free
// RUN: nform normalize %t --form copy-free | diff - %t
// RUN: nform verify %s %t

// CHECK-LABEL: @idle
// CHECK-NEXT: return %arg2
func.func @idle(%m: memref<8xf32>, %i: index, %t: tensor<4xf32>) -> tensor<4xf32> {
  %a = memref.subview %m[%i] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
  %b = memref.subview %m[%i] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %a, %b : memref<4xf32, strided<[1], offset: ?>> to memref<4xf32, strided<[1], offset: ?>>
  %unread = memref.alloc() : memref<8xf32>
  memref.copy %m, %unread : memref<8xf32> to memref<8xf32>
  memref.dealloc %unread : memref<8xf32>
  %unwritten = memref.alloca() : memref<4xf32>
  memref.copy %unwritten, %a : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>
  %empty = tensor.empty() : tensor<4xf32>
  %same = linalg.copy ins(%t : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %same : tensor<4xf32>
}

// CHECK-LABEL: @temporaries
// CHECK-NEXT: linalg.exp ins(%arg0 : memref<8xf32>) outs(%arg1 : memref<8xf32>)
// CHECK-NEXT: return
func.func @temporaries(%in: memref<8xf32>, %out: memref<8xf32>) {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  linalg.copy ins(%in : memref<8xf32>) outs(%a : memref<8xf32>)
  linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  memref.copy %b, %out : memref<8xf32> to memref<8xf32>
  memref.dealloc %a : memref<8xf32>
  memref.dealloc %b : memref<8xf32>
  return
}

// Each transposition in place needs its temporary.
// CHECK-LABEL: @needed
// CHECK-COUNT-2: memref.copy
func.func @needed(%m: memref<4x4xf32>, %n: memref<4x4xf32>) {
  %old = memref.alloca() : memref<4x4xf32>
  memref.copy %m, %old : memref<4x4xf32> to memref<4x4xf32>
  linalg.transpose ins(%old : memref<4x4xf32>) outs(%m : memref<4x4xf32>) permutation = [1, 0]
  %new = memref.alloca() : memref<4x4xf32>
  linalg.transpose ins(%n : memref<4x4xf32>) outs(%new : memref<4x4xf32>) permutation = [1, 0]
  memref.copy %new, %n : memref<4x4xf32> to memref<4x4xf32>
  return
}

// CHECK-LABEL: @escapes
// CHECK: memref.copy
func.func @escapes(%m: memref<4xf32>) -> memref<4xf32> {
  %clone = memref.alloc() : memref<4xf32>
  memref.copy %m, %clone : memref<4xf32> to memref<4xf32>
  return %clone : memref<4xf32>
}

// CHECK-LABEL: @scratch
// CHECK-NEXT: tensor.empty(%arg0) : tensor<?xf32>
// CHECK-NEXT: linalg.fill
func.func @scratch(%n: index, %x: f32) -> tensor<?xf32> {
  %all = tensor.empty() : tensor<64x64xf32>
  %row = tensor.extract_slice %all[3, 0] [1, %n] [1, 1] : tensor<64x64xf32> to tensor<?xf32>
  %r = linalg.fill ins(%x : f32) outs(%row : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
