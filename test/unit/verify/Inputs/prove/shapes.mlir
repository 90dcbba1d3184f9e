// Values that are copied round a loop.
func.func @swap(%x: f32, %y: f32, %n: index) -> f32 {
  %r:2 = affine.for %i = 0 to %n iter_args(%p = %x, %q = %y) -> (f32, f32) {
    affine.yield %q, %p : f32, f32
  }
  return %r#0 : f32
}
func.func @swap_if_odd(%x: f32, %y: f32, %n: index) -> f32 attributes {same = @swap} {
  %r = affine.if affine_set<()[n] : (n - 1 >= 0, n mod 2 - 1 == 0)>()[%n] -> f32 {
    affine.yield %y : f32
  } else {
    affine.yield %x : f32
  }
  return %r : f32
}
func.func @swap_if_odd_or_negative(%x: f32, %y: f32, %n: index) -> f32 attributes {wrong = @swap} {
  %r = affine.if affine_set<()[n] : (n mod 2 - 1 == 0)>()[%n] -> f32 {
    affine.yield %y : f32
  } else {
    affine.yield %x : f32
  }
  return %r : f32
}

// Round trips.
func.func @keep(%t: tensor<7xf32>, %x: f32) -> tensor<7xf32> {
  return %t : tensor<7xf32>
}
func.func @pack_and_unpack(%t: tensor<7xf32>, %x: f32) -> tensor<7xf32> attributes {same = @keep} {
  %e = tensor.empty() : tensor<2x4xf32>
  %p = linalg.pack %t padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<7xf32> -> tensor<2x4xf32>
  %o = tensor.empty() : tensor<7xf32>
  %u = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [4] into %o : tensor<2x4xf32> -> tensor<7xf32>
  return %u : tensor<7xf32>
}
func.func @split_and_join(%t: tensor<7xf32>, %x: f32) -> tensor<7xf32> attributes {same = @keep} {
  %head = tensor.extract_slice %t[0] [3] [1] : tensor<7xf32> to tensor<3xf32>
  %tail = tensor.extract_slice %t[3] [4] [1] : tensor<7xf32> to tensor<4xf32>
  %u = tensor.concat dim(0) %head, %tail : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
  return %u : tensor<7xf32>
}
func.func @split_and_swap(%t: tensor<7xf32>, %x: f32) -> tensor<7xf32> attributes {wrong = @keep} {
  %head = tensor.extract_slice %t[0] [3] [1] : tensor<7xf32> to tensor<3xf32>
  %tail = tensor.extract_slice %t[3] [4] [1] : tensor<7xf32> to tensor<4xf32>
  %u = tensor.concat dim(0) %tail, %head : (tensor<4xf32>, tensor<3xf32>) -> tensor<7xf32>
  return %u : tensor<7xf32>
}

// Lanes.
func.func @shuffle(%v: vector<4xi32>) -> vector<4xi32> {
  %r = vector.shuffle %v, %v [0, 2, 5, 7] : vector<4xi32>, vector<4xi32>
  return %r : vector<4xi32>
}
func.func @shuffle_by_lane(%v: vector<4xi32>) -> vector<4xi32> attributes {same = @shuffle} {
  %even, %odd = vector.deinterleave %v : vector<4xi32> -> vector<2xi32>
  %e:2 = vector.to_elements %even : vector<2xi32>
  %o:2 = vector.to_elements %odd : vector<2xi32>
  %r = vector.from_elements %e#0, %e#1, %o#0, %o#1 : vector<4xi32>
  return %r : vector<4xi32>
}
func.func @shuffle_other_lanes(%v: vector<4xi32>) -> vector<4xi32> attributes {wrong = @shuffle} {
  %even, %odd = vector.deinterleave %v : vector<4xi32> -> vector<2xi32>
  %e:2 = vector.to_elements %even : vector<2xi32>
  %o:2 = vector.to_elements %odd : vector<2xi32>
  %r = vector.from_elements %e#0, %e#1, %o#1, %o#0 : vector<4xi32>
  return %r : vector<4xi32>
}

// A flag is a liberty: AFTER may give it up, not take it.
func.func @fusable(%x: f32, %y: f32, %z: f32) -> f32 {
  %p = arith.mulf %x, %y fastmath<contract> : f32
  %r = arith.addf %p, %z fastmath<contract> : f32
  return %r : f32
}
func.func @fused(%x: f32, %y: f32, %z: f32) -> f32 attributes {same = @fusable} {
  %r = math.fma %x, %y, %z : f32
  return %r : f32
}
func.func @strict(%x: f32, %y: f32, %z: f32) -> f32 attributes {same = @fusable} {
  %p = arith.mulf %x, %y : f32
  %r = arith.addf %p, %z : f32
  return %r : f32
}
func.func @finite(%x: f32, %y: f32, %z: f32) -> f32 attributes {wrong = @fusable} {
  %p = arith.mulf %x, %y fastmath<contract,nnan> : f32
  %r = arith.addf %p, %z fastmath<contract,nnan> : f32
  return %r : f32
}

// Adding -0.0 changes nothing but the bits of a NaN, so it may only be dropped.
func.func @itself(%x: f32) -> f32 attributes {same = @plus_zero} {
  return %x : f32
}
func.func @plus_zero(%x: f32) -> f32 attributes {wrong = @itself} {
  %z = arith.constant -0.0 : f32
  %r = arith.addf %x, %z : f32
  return %r : f32
}
func.func @plus_zero_nsz(%x: f32) -> f32 attributes {wrong = @plus_zero} {
  %z = arith.constant -0.0 : f32
  %r = arith.addf %x, %z fastmath<nsz> : f32
  return %r : f32
}

// A reshape to or from rank 0 needs one element.
func.func @ignores(%t: tensor<?xf32>) {
  return
}
func.func @collapses_all(%t: tensor<?xf32>) attributes {wrong = @ignores} {
  %c = tensor.collapse_shape %t [] : tensor<?xf32> into tensor<f32>
  return
}
func.func @repeats(%t: tensor<f32>, %n: index) -> tensor<?xf32> {
  %x = tensor.extract %t[] : tensor<f32>
  %r = tensor.splat %x[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @expands_scalar(%t: tensor<f32>, %n: index) -> tensor<?xf32> attributes {wrong = @repeats} {
  %r = tensor.expand_shape %t [] output_shape [%n] : tensor<f32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @repeats_once(%t: tensor<f32>, %n: index) -> tensor<?xf32> attributes {same = @expands_scalar} {
  %x = tensor.extract %t[] : tensor<f32>
  %r = tensor.splat %x[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}

// A dimension of one element has a stride too.
func.func @unit_stride(%m: memref<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  %e = memref.expand_shape %m [[0, 1]] output_shape [1, %n] : memref<?xf32> into memref<1x?xf32>
  %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %e : memref<1x?xf32> -> memref<f32>, index, index, index, index, index
  return %t#0 : index
}
func.func @unit_stride_zero(%m: memref<?xf32>) -> index attributes {wrong = @unit_stride} {
  %c0 = arith.constant 0 : index
  return %c0 : index
}

// The elements of a tensor are computed in no order.
func.func @stores_last(%m: memref<index>) {
  %c3 = arith.constant 3 : index
  memref.store %c3, %m[] : memref<index>
  return
}
func.func @stores_each(%m: memref<index>) attributes {wrong = @stores_last} {
  %t = tensor.generate {
  ^bb0(%i: index):
    memref.store %i, %m[] : memref<index>
    tensor.yield %i : index
  } : tensor<4xindex>
  return
}
