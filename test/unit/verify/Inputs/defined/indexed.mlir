// Ops whose elements are picked by a mask or by a table.

func.func @packed(%m: memref<8xi32>, %v: vector<3xi32>) -> vector<3xi32> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  vector.compressstore %m[%c6], %mask, %v : memref<8xi32>, vector<3xi1>, vector<3xi32>
  %r = vector.expandload %m[%c1], %mask, %v : memref<8xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  return %r : vector<3xi32>
}

func.func @scatter(%m: memref<8xi32>, %v: vector<3xi32>, %mask: vector<3xi1>) {
  %c1 = arith.constant 1 : index
  %at = vector.step : vector<3xindex>
  vector.scatter %m[%c1][%at], %mask, %v : memref<8xi32>, vector<3xindex>, vector<3xi1>, vector<3xi32>
  return
}

func.func @scan(%v: vector<2x3xi32>, %rows: vector<2xi32>, %columns: vector<3xi32>)
    -> (vector<2x3xi32>, vector<2xi32>, vector<2x3xi32>, vector<3xi32>) {
  %a:2 = vector.scan <add>, %v, %rows {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  %b:2 = vector.scan <maxsi>, %v, %columns {inclusive = true, reduction_dim = 0} : vector<2x3xi32>, vector<3xi32>
  return %a#0, %a#1, %b#0, %b#1 : vector<2x3xi32>, vector<2xi32>, vector<2x3xi32>, vector<3xi32>
}

func.func @rows(%t: tensor<4x3xi32>, %u: tensor<4x3xi32>) -> (tensor<2x3xi32>, tensor<4x3xi32>) {
  %at = tensor.generate {
  ^bb0(%i: index, %j: index):
    %twice = arith.addi %i, %i : index
    tensor.yield %twice : index
  } : tensor<2x1xindex>
  %rows = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
  %kept = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x3xi32>, tensor<2x1xindex>) -> tensor<2x1x3xi32>
  %r = tensor.scatter %kept into %u[%at] scatter_dims([0]) unique
      : (tensor<2x1x3xi32>, tensor<4x3xi32>, tensor<2x1xindex>) -> tensor<4x3xi32>
  return %rows, %r : tensor<2x3xi32>, tensor<4x3xi32>
}

func.func @released(%x: f32, %m: memref<4xf32>) -> (f32, i1) {
  %c1 = arith.constant 1 : index
  %whole = memref.cast %m : memref<4xf32> to memref<*xf32>
  %own = memref.alloc() : memref<4xf32>
  %p = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %own : memref<4xf32> -> index
  %same = arith.cmpi eq, %p, %q : index
  gpu.host_register %whole : memref<*xf32>
  %e = bufferization.alloc_tensor() : tensor<4xf32>
  %t = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.extract %t[%c1] : tensor<4xf32>
  bufferization.dealloc_tensor %t : tensor<4xf32>
  return %r, %same : f32, i1
}
