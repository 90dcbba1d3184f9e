// Each function takes another path through the default schedule, with sizes that no tile divides.
#mk = affine_map<(m, n, k) -> (m, k)>
#km = affine_map<(m, n, k) -> (k, m)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

func.func @transposed(%A: tensor<19x70xf64>, %B: tensor<133x19xf64>, %bias: tensor<133xf64>) -> tensor<70x133xf64> {
  %empty = tensor.empty() : tensor<70x133xf64>
  %start = linalg.broadcast ins(%bias : tensor<133xf64>) outs(%empty : tensor<70x133xf64>) dimensions = [0]
  %C = linalg.matmul indexing_maps = [#km, #nk, #mn]
      ins(%A, %B : tensor<19x70xf64>, tensor<133x19xf64>) outs(%start : tensor<70x133xf64>) -> tensor<70x133xf64>
  return %C : tensor<70x133xf64>
}

func.func @integers(%A: memref<40x24xi8>, %B: memref<24x36xi8>, %C: memref<40x36xi32>) {
  linalg.matmul ins(%A, %B : memref<40x24xi8>, memref<24x36xi8>) outs(%C : memref<40x36xi32>)
  return
}

func.func @strided_convolution(%image: memref<2x3x9x21xf32>, %filter: memref<5x3x3x3xf32>, %out: memref<2x5x4x10xf32>) {
  linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %filter : memref<2x3x9x21xf32>, memref<5x3x3x3xf32>) outs(%out : memref<2x5x4x10xf32>)
  return
}

func.func @dynamic_softmax(%x: tensor<?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @argmax(%x: memref<3x300xf32>, %best: memref<3xf32>, %where: memref<3xindex>) {
  linalg.generic {indexing_maps = [#ij, #i, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<3x300xf32>) outs(%best, %where : memref<3xf32>, memref<3xindex>) {
  ^bb0(%value: f32, %held: f32, %place: index):
    %j = linalg.index 1 : index
    %larger = arith.cmpf ogt, %value, %held : f32
    %next = arith.select %larger, %value, %held : f32
    %next_place = arith.select %larger, %j, %place : index
    linalg.yield %next, %next_place : f32, index
  }
  return
}

func.func @total(%x: memref<1030xi32>, %sum: memref<i32>) {
  linalg.reduce { arith.addi } ins(%x : memref<1030xi32>) outs(%sum : memref<i32>) dimensions = [0]
  return
}

func.func @columns(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [0]
  return
}

func.func @unaligned(%x: memref<9x43xf32>, %y: memref<9x43xf32>) {
  %from = memref.subview %x[1, 3] [7, 38] [1, 1] : memref<9x43xf32> to memref<7x38xf32, strided<[43, 1], offset: 46>>
  %to = memref.subview %y[2, 1] [7, 38] [1, 1] : memref<9x43xf32> to memref<7x38xf32, strided<[43, 1], offset: 87>>
  memref.copy %from, %to : memref<7x38xf32, strided<[43, 1], offset: 46>> to memref<7x38xf32, strided<[43, 1], offset: 87>>
  return
}
