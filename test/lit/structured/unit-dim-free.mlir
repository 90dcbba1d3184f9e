// RUN: %exits 1 nform check %s --form unit-dim-free
// RUN: nform normalize %s --form unit-dim-free --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form unit-dim-free
// RUN: nform normalize %t --form unit-dim-free | diff - %t
// RUN: nform verify %s %t

// CHECK-LABEL: @row
// CHECK: iterator_types = ["parallel", "reduction"]} ins(%{{.*}} : tensor<?xf32>, tensor<?x8xf32>) outs(%{{.*}} : tensor<8xf32>)
// CHECK: tensor.expand_shape
func.func @row(%a: tensor<1x?xf32>, %b: tensor<?x8xf32>, %c: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<1x?xf32>, tensor<?x8xf32>) outs(%c : tensor<1x8xf32>) -> tensor<1x8xf32>
  return %r : tensor<1x8xf32>
}

// Only one row of three is written: the destination must survive.
// CHECK-LABEL: @one_row
// CHECK: outs(%arg1 : tensor<3x4xindex>)
// CHECK: arith.constant 0 : index
// CHECK: linalg.index 0
func.func @one_row(%a: tensor<1x4xindex>, %out: tensor<3x4xindex>) -> tensor<3x4xindex> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (0, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<1x4xindex>) outs(%out : tensor<3x4xindex>) {
  ^bb0(%x: index, %unused: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %sum = arith.addi %x, %i : index
    %y = arith.subi %sum, %j : index
    linalg.yield %y : index
  } -> tensor<3x4xindex>
  return %r : tensor<3x4xindex>
}

// The image is longer than the window needs.
// CHECK-LABEL: @window
// CHECK: memref.subview %arg0[0] [6] [1]
// CHECK: iterator_types = ["parallel"]
func.func @window(%image: memref<9xf32>, %filter: memref<1xf32>, %out: memref<6xf32>) {
  linalg.conv_1d ins(%image, %filter : memref<9xf32>, memref<1xf32>) outs(%out : memref<6xf32>)
  return
}
