// RUN: %exits 1 nform check %s --form static-tiles
// RUN: nform normalize %s --form static-tiles --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form static-tiles
// RUN: nform normalize %t --form static-tiles | diff - %t
// RUN: nform verify %s %t

// Every tile of the first loop is whole; the last of the second is not.
// CHECK-LABEL: @tiles
// CHECK-NOT: affine.min
// CHECK-NOT: tensor.cast
// CHECK: linalg.fill {{.*}} -> tensor<4xf32>
// CHECK-NEXT: tensor.insert_slice {{.*}} : tensor<4xf32> into
// CHECK: affine.min
// CHECK: linalg.fill {{.*}} -> tensor<?xf32>
func.func @tiles(%t: tensor<18xf32>, %x: f32) -> tensor<18xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c18 = arith.constant 18 : index
  %whole = scf.for %i = %c0 to %c16 step %c4 iter_args(%a = %t) -> tensor<18xf32> {
    %n = affine.min affine_map<(i) -> (4, 18 - i)>(%i)
    %tile = tensor.extract_slice %a[%i] [%n] [1] : tensor<18xf32> to tensor<?xf32>
    %full = linalg.fill ins(%x : f32) outs(%tile : tensor<?xf32>) -> tensor<?xf32>
    %next = tensor.insert_slice %full into %a[%i] [%n] [1] : tensor<?xf32> into tensor<18xf32>
    scf.yield %next : tensor<18xf32>
  }
  %ragged = scf.for %i = %c4 to %c18 step %c4 iter_args(%a = %whole) -> tensor<18xf32> {
    %n = affine.min affine_map<(i) -> (4, 18 - i)>(%i)
    %tile = tensor.extract_slice %a[%i] [%n] [1] : tensor<18xf32> to tensor<?xf32>
    %full = linalg.fill ins(%x : f32) outs(%tile : tensor<?xf32>) -> tensor<?xf32>
    %next = tensor.insert_slice %full into %a[%i] [%n] [1] : tensor<?xf32> into tensor<18xf32>
    scf.yield %next : tensor<18xf32>
  }
  return %ragged : tensor<18xf32>
}

// After peeling, for any size.
// CHECK-LABEL: @peeled
// CHECK: linalg.fill {{.*}} outs(%{{.*}} : memref<8xf32, strided<[1], offset: ?>>)
func.func @peeled(%m: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %size = memref.dim %m, %c0 : memref<?xf32>
  %end = affine.apply affine_map<()[n] -> (n - n mod 8)>()[%size]
  scf.for %i = %c0 to %end step %c8 {
    %n = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%size]
    %tile = memref.subview %m[%i] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    linalg.fill ins(%x : f32) outs(%tile : memref<?xf32, strided<[1], offset: ?>>)
  }
  return
}

// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} -> (tensor<4xf32>)
// CHECK: scf.forall {{.*}} -> (tensor<4xf32>)
// CHECK: tensor.pad
// CHECK: tensor<4xf32> to tensor<8xf32>
func.func @carried(%t: tensor<?xf32>, %trips: index, %x: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %tile = tensor.extract_slice %t[0] [%c4] [1] : tensor<?xf32> to tensor<?xf32>
  %looped = scf.for %i = %c0 to %trips step %c1 iter_args(%a = %tile) -> tensor<?xf32> {
    %next = linalg.negf ins(%a : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %shared = scf.forall (%i) in (2) shared_outs(%a = %looped) -> tensor<?xf32> {
    %one = tensor.extract_slice %t[%i] [%c1] [1] : tensor<?xf32> to tensor<?xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %a[%i] [%c1] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  %padded = tensor.pad %shared low[0] high[%c4] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %padded : tensor<?xf32>
}

// The carried tensor starts with 4 elements, but does not keep them.
// CHECK-LABEL: @changes_size
// CHECK: scf.for {{.*}} -> (tensor<?xf32>)
func.func @changes_size(%t: tensor<4xf32>, %other: tensor<?xf32>, %trips: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %any = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %r = scf.for %i = %c0 to %trips step %c1 iter_args(%a = %any) -> tensor<?xf32> {
    scf.yield %other : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
