// RUN: nform apply %s --verify | FileCheck %s
// RUN: nform fuzz --contract transform.nform.tile --replay %s
// With no columns in the output nothing is read, so the image may have none too.
// CHECK-LABEL: @tensors
// CHECK: scf.if
// CHECK: linalg.conv_2d
// CHECK-LABEL: @strided
// CHECK: scf.if
// CHECK: linalg.generic
// CHECK-LABEL: @fixed
// CHECK-NOT: scf.if
// END.
func.func @tensors(%image: tensor<6x?xi32>, %filter: tensor<1x2xi32>, %out: tensor<6x?xi32>) -> tensor<6x?xi32> {
  %0 = linalg.conv_2d ins(%image, %filter : tensor<6x?xi32>, tensor<1x2xi32>) outs(%out : tensor<6x?xi32>) -> tensor<6x?xi32>
  return %0 : tensor<6x?xi32>
}

func.func @strided(%image: memref<?x?xf32>, %out: memref<?x?xf32>) {
  linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, 2 * j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%image : memref<?x?xf32>) outs(%out : memref<?x?xf32>) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  }
  return
}

func.func @fixed(%image: memref<?x5xi32>, %filter: memref<1x2xi32>, %out: memref<?x4xi32>) {
  linalg.conv_2d ins(%image, %filter : memref<?x5xi32>, memref<1x2xi32>) outs(%out : memref<?x4xi32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.conv_2d", "linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.tile %op sizes [2]
    transform.yield
  }
}
