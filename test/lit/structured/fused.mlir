// RUN: %exits 1 nform check %s --form fused
// RUN: nform normalize %s --form fused --check-measure -o %t
// RUN: FileCheck %s < %t
// RUN: nform check %t --form fused
// RUN: nform normalize %t --form fused | diff - %t
// RUN: nform verify %s %t

// CHECK-LABEL: @chain
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<?x9xf32>, tensor<9xf32>)
// CHECK: arith.addf
// CHECK-NEXT: arith.mulf
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @chain(%x: tensor<?x9xf32>, %bias: tensor<9xf32>, %out: tensor<?x9xf32>) -> tensor<?x9xf32> {
  %wide = linalg.broadcast ins(%bias : tensor<9xf32>) outs(%out : tensor<?x9xf32>) dimensions = [0]
  %sum = linalg.add ins(%x, %wide : tensor<?x9xf32>, tensor<?x9xf32>) outs(%out : tensor<?x9xf32>) -> tensor<?x9xf32>
  %square = linalg.mul ins(%sum, %sum : tensor<?x9xf32>, tensor<?x9xf32>) outs(%out : tensor<?x9xf32>) -> tensor<?x9xf32>
  return %square : tensor<?x9xf32>
}

// The producer's loops are the consumer's, swapped.
// CHECK-LABEL: @indices
// CHECK: linalg.generic
// CHECK: linalg.index 0
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @indices(%x: tensor<3x4xindex>, %out: tensor<4x3xindex>) -> tensor<4x3xindex> {
  %p = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%x : tensor<3x4xindex>) {
  ^bb0(%old: index):
    %j = linalg.index 1 : index
    %new = arith.addi %old, %j : index
    linalg.yield %new : index
  } -> tensor<3x4xindex>
  %r = linalg.transpose ins(%p : tensor<3x4xindex>) outs(%out : tensor<4x3xindex>) permutation = [1, 0]
  return %r : tensor<4x3xindex>
}

// CHECK-LABEL: @transposed
// CHECK-NOT: linalg.transpose
// CHECK: linalg.matmul indexing_maps = {{.*}}cast_unsigned{{.*}} ins(%arg0, %arg1 :
func.func @transposed(%a: tensor<4x5xi8>, %b: tensor<4x3xi8>, %c: tensor<5x3xi32>) -> tensor<5x3xi32> {
  %empty = tensor.empty() : tensor<5x4xi8>
  %t = linalg.transpose ins(%a : tensor<4x5xi8>) outs(%empty : tensor<5x4xi8>) permutation = [1, 0]
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%t, %b : tensor<5x4xi8>, tensor<4x3xi8>) outs(%c : tensor<5x3xi32>) -> tensor<5x3xi32>
  return %r : tensor<5x3xi32>
}

// CHECK-LABEL: @strided_1x1
// CHECK: tensor.extract_slice %arg0[0, 0, 0, 0] [2, 3, 3, 4] [1, 2, 2, 1]
// CHECK: linalg.matmul {{.*}} : tensor<18x4xf32>, tensor<7x4xf32>)
func.func @strided_1x1(%image: tensor<2x6x5x4xf32>, %filter: tensor<7x1x1x4xf32>, %out: tensor<2x3x3x7xf32>) -> tensor<2x3x3x7xf32> {
  %r = linalg.conv_2d_nhwc_fhwc {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %filter : tensor<2x6x5x4xf32>, tensor<7x1x1x4xf32>) outs(%out : tensor<2x3x3x7xf32>) -> tensor<2x3x3x7xf32>
  return %r : tensor<2x3x3x7xf32>
}

// CHECK-LABEL: @not_1x1
// CHECK: linalg.conv_2d_nhwc_hwcf
func.func @not_1x1(%image: tensor<1x5x6x4xf32>, %filter: tensor<1x2x4x7xf32>, %out: tensor<1x5x5x7xf32>) -> tensor<1x5x5x7xf32> {
  %r = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<1x5x6x4xf32>, tensor<1x2x4x7xf32>) outs(%out : tensor<1x5x5x7xf32>) -> tensor<1x5x5x7xf32>
  return %r : tensor<1x5x5x7xf32>
}

// A producer that writes a diagonal is not elementwise; fusing the others would repeat work.
// CHECK-LABEL: @not_fusable
// CHECK: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: linalg.yield
// CHECK: linalg.exp
// CHECK: linalg.negf
// CHECK: linalg.log
// CHECK: linalg.broadcast
func.func @not_fusable(%v: tensor<4xf32>, %m: tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) {
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%m : tensor<4x4xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  } -> tensor<4x4xf32>
  %shared = linalg.exp ins(%diagonal : tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32>
  %negated = linalg.negf ins(%shared : tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32>
  %small = linalg.log ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  %wide = linalg.broadcast ins(%small : tensor<4xf32>) outs(%m : tensor<4x4xf32>) dimensions = [0]
  return %shared, %negated, %wide : tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>
}
