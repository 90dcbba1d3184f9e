// Each function is compiled, and must give what the interpreter gives.

func.func @pack(%a: tensor<?x?xf32>, %pad: f32) -> (tensor<?x?x4x3xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %a, %c1 : tensor<?x?xf32>
  %rows = affine.apply affine_map<()[m] -> (m ceildiv 3)>()[%m]
  %columns = affine.apply affine_map<()[n] -> (n ceildiv 4)>()[%n]
  %tiles = tensor.empty(%columns, %rows) : tensor<?x?x4x3xf32>
  %packed = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [4, 3] into %tiles : tensor<?x?xf32> -> tensor<?x?x4x3xf32>
  %plain = tensor.empty(%m, %n) : tensor<?x?xf32>
  %back = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 3]
      into %plain : tensor<?x?x4x3xf32> -> tensor<?x?xf32>
  return %packed, %back : tensor<?x?x4x3xf32>, tensor<?x?xf32>
}

func.func @pack_rotated(%a: tensor<2x3x8xi8>) -> (tensor<3x?x2x?xi8>, tensor<2x3x8xi8>) {
  %c2 = arith.constant 2 : index
  %rank = tensor.rank %a : tensor<2x3x8xi8>
  %tile = affine.apply affine_map<()[r] -> (r + 1)>()[%rank]
  %tiles = tensor.empty(%c2, %tile) : tensor<3x?x2x?xi8>
  %packed = linalg.pack %a outer_dims_perm = [1, 2, 0] inner_dims_pos = [2] inner_tiles = [%tile]
      into %tiles : tensor<2x3x8xi8> -> tensor<3x?x2x?xi8>
  %back = linalg.unpack %packed outer_dims_perm = [1, 2, 0] inner_dims_pos = [2] inner_tiles = [%tile]
      into %a : tensor<3x?x2x?xi8> -> tensor<2x3x8xi8>
  return %packed, %back : tensor<3x?x2x?xi8>, tensor<2x3x8xi8>
}

func.func @softmax(%a: tensor<3x?x2xf32>) -> tensor<3x?x2xf32> {
  %r = linalg.softmax dimension(1) ins(%a : tensor<3x?x2xf32>) outs(%a : tensor<3x?x2xf32>) -> tensor<3x?x2xf32>
  return %r : tensor<3x?x2xf32>
}

// Upstream's bufferization loses the elements that these two do not write.
func.func @diagonal(%a: tensor<4xf32>, %init: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
                       iterator_types = ["parallel"]} ins(%a : tensor<4xf32>) outs(%init : tensor<4x4xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  } -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}

func.func @no_trips(%a: tensor<4x0xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<4x0xf32>) outs(%init : tensor<4xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @int8_matmul(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %negated = arith.subi %a, %b : tensor<?x?xi8>
  %r = linalg.matmul ins(%negated, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

func.func @half_matmul(%a: tensor<3x5xf16>, %b: tensor<5x2xbf16>, %c: tensor<3x2xf16>, %d: tensor<5x5xbf16>)
    -> (tensor<3x2xf16>, tensor<5x2xbf16>) {
  %wide = arith.extf %b : tensor<5x2xbf16> to tensor<5x2xf64>
  %half = arith.truncf %wide : tensor<5x2xf64> to tensor<5x2xf16>
  %r = linalg.matmul ins(%a, %half : tensor<3x5xf16>, tensor<5x2xf16>) outs(%c : tensor<3x2xf16>) -> tensor<3x2xf16>
  %s = linalg.matmul ins(%d, %b : tensor<5x5xbf16>, tensor<5x2xbf16>) outs(%b : tensor<5x2xbf16>) -> tensor<5x2xbf16>
  return %r, %s : tensor<3x2xf16>, tensor<5x2xbf16>
}

func.func @views(%a: tensor<6x8xf32>, %x: f32) -> (tensor<12xf32>, tensor<5x7xf32>, tensor<9x4xf32>, tensor<6x8xf32>) {
  %slice = tensor.extract_slice %a[1, 1] [3, 4] [2, 2] : tensor<6x8xf32> to tensor<3x4xf32>
  %flat = tensor.collapse_shape %slice [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %padded = tensor.pad %slice low[1, 0] high[1, 3] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<3x4xf32> to tensor<5x7xf32>
  %constant = arith.constant dense<2.0> : tensor<3x4xf32>
  %splat = tensor.splat %x : tensor<3x4xf32>
  %joined = tensor.concat dim(0) %slice, %constant, %splat
      : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<9x4xf32>
  %patched = tensor.insert_slice %slice into %a[0, 2] [3, 4] [1, 1] : tensor<3x4xf32> into tensor<6x8xf32>
  return %flat, %padded, %joined, %patched : tensor<12xf32>, tensor<5x7xf32>, tensor<9x4xf32>, tensor<6x8xf32>
}

// Each result must be a buffer of its own.
func.func @results(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xi32>, tensor<2xf32>) {
  %twice = arith.addf %a, %a : tensor<?xf32>
  %constant = arith.constant dense<[4, 5]> : tensor<2xi32>
  %part = tensor.extract_slice %twice[1] [2] [2] : tensor<?xf32> to tensor<2xf32>
  return %a, %twice, %twice, %constant, %part
      : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xi32>, tensor<2xf32>
}

func.func private @doubled(%a: tensor<?xf32>, %skip: i1) -> tensor<?xf32> {
  %r = scf.if %skip -> tensor<?xf32> {
    scf.yield %a : tensor<?xf32>
  } else {
    %twice = arith.addf %a, %a : tensor<?xf32>
    scf.yield %twice : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// Buffers that change hands on each trip.
func.func @carried(%a: tensor<?xf32>, %b: tensor<?xf32>, %n: index) -> (tensor<?xf32>, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b) -> (tensor<?xf32>, tensor<?xf32>) {
    %sum = arith.addf %x, %y : tensor<?xf32>
    %odd = arith.index_cast %i : index to i1
    %next = func.call @doubled(%sum, %odd) : (tensor<?xf32>, i1) -> tensor<?xf32>
    scf.yield %y, %next : tensor<?xf32>, tensor<?xf32>
  }
  %first = tensor.extract %r#1[%c0] : tensor<?xf32>
  return %r#0, %first : tensor<?xf32>, f32
}

func.func @growing(%a: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %limit = arith.constant 50 : index
  %r = scf.while (%x = %a) : (tensor<?xi32>) -> tensor<?xi32> {
    %size = tensor.dim %x, %c0 : tensor<?xi32>
    %more = arith.cmpi slt, %size, %limit : index
    scf.condition(%more) %x : tensor<?xi32>
  } do {
  ^bb0(%x: tensor<?xi32>):
    %longer = tensor.concat dim(0) %x, %a : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

func.func @selected(%a: tensor<4xf32>, %b: tensor<4xf32>, %which: i1) -> tensor<4xf32> {
  %sum = arith.addf %a, %b : tensor<4xf32>
  %product = arith.mulf %a, %b : tensor<4xf32>
  %r = arith.select %which, %sum, %product : tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @tiles(%a: tensor<8x6xf32>) -> tensor<8x6xf32> {
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%out = %a) -> tensor<8x6xf32> {
    %tile = tensor.extract_slice %a[%i, 0] [2, 6] [1, 1] : tensor<8x6xf32> to tensor<2x6xf32>
    %squares = arith.mulf %tile, %tile : tensor<2x6xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %squares into %out[%i, 0] [2, 6] [1, 1] : tensor<2x6xf32> into tensor<8x6xf32>
    }
  }
  return %r : tensor<8x6xf32>
}

func.func @mixed(%buffer: memref<4xf32>, %a: tensor<4xf32>) -> tensor<4xf32> {
  %snapshot = bufferization.to_tensor %buffer : memref<4xf32> to tensor<4xf32>
  %sum = arith.addf %snapshot, %a : tensor<4xf32>
  bufferization.materialize_in_destination %sum in writable %buffer : (tensor<4xf32>, memref<4xf32>) -> ()
  return %sum : tensor<4xf32>
}

func.func @reshape(%a: tensor<12xi32>) -> tensor<?x?xi32> {
  %shape = arith.constant dense<[4, 3]> : tensor<2xindex>
  %r = tensor.reshape %a(%shape) : (tensor<12xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
