// Each function is compiled, and must give what the interpreter gives.

func.func @transfer_padded(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %pad: f32) -> vector<3x4xf32> {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %v = vector.transfer_read %a[%c5, %c5], %pad : memref<?x?xf32>, vector<3x4xf32>
  vector.transfer_write %v, %out[%c1, %c5] : vector<3x4xf32>, memref<?x?xf32>
  return %v : vector<3x4xf32>
}

func.func @transfer_permuted(%a: memref<4x5x6xf32>, %out: memref<4x5x6xf32>, %pad: f32)
    -> vector<3x2x4xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %mask = vector.create_mask %c3, %c2 : vector<4x3xi1>
  %v = vector.transfer_read %a[%c2, %c3, %c3], %pad, %mask
      {permutation_map = affine_map<(i, j, k) -> (k, 0, i)>, in_bounds = [false, true, false]}
      : memref<4x5x6xf32>, vector<3x2x4xf32>
  vector.transfer_write %v, %out[%c0, %c3, %c0]
      {permutation_map = affine_map<(i, j, k) -> (j, k, i)>} : vector<3x2x4xf32>, memref<4x5x6xf32>
  return %v : vector<3x2x4xf32>
}

func.func @transfer_column(%a: memref<5x3xi8>, %out: memref<5x3xi8, strided<[1, 5], offset: 2>>)
    -> vector<4xi8> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -7 : i8
  %v = vector.transfer_read %a[%c2, %c1], %pad {permutation_map = affine_map<(i, j) -> (i)>}
      : memref<5x3xi8>, vector<4xi8>
  vector.transfer_write %v, %out[%c1, %c1] : vector<4xi8>, memref<5x3xi8, strided<[1, 5], offset: 2>>
  return %v : vector<4xi8>
}

func.func @transfer_scalars(%a: memref<f32>, %b: memref<3xf32>, %pad: f32) -> vector<2x3xf32> {
  %c1 = arith.constant 1 : index
  %one = vector.transfer_read %a[], %pad : memref<f32>, vector<f32>
  vector.transfer_write %one, %b[%c1] : vector<f32>, memref<3xf32>
  %all = vector.transfer_read %b[%c1], %pad
      {permutation_map = affine_map<(i) -> (0, 0)>, in_bounds = [true, true]}
      : memref<3xf32>, vector<2x3xf32>
  return %all : vector<2x3xf32>
}

// LLVM packs a vector of i1 into bits, and a memref does not.
func.func @transfer_bits(%a: memref<9xi1>, %out: memref<9xi1>) -> vector<8xi1> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %v = vector.transfer_read %a[%c1], %false : memref<9xi1>, vector<8xi1>
  vector.store %v, %out[%c0] : memref<9xi1>, vector<8xi1>
  return %v : vector<8xi1>
}

func.func @masked_tensor(%a: tensor<?x?xf16>, %init: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %pad = arith.constant 1.0 : f16
  %mask = vector.create_mask %c3, %c5 : vector<4x8xi1>
  %v = vector.mask %mask {
    vector.transfer_read %a[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<?x?xf16>, vector<4x8xf16>
  } : vector<4x8xi1> -> vector<4x8xf16>
  %squares = arith.mulf %v, %v : vector<4x8xf16>
  %r = vector.mask %mask {
    vector.transfer_write %squares, %init[%c3, %c0] {in_bounds = [true, true]} : vector<4x8xf16>, tensor<?x?xf16>
  } : vector<4x8xi1> -> tensor<?x?xf16>
  return %r : tensor<?x?xf16>
}

func.func @rows(%a: memref<4x6xf64>, %mask: vector<4xi1>, %pass: vector<4xf64>)
    -> (vector<2x3xf64>, vector<4xf64>, vector<4xf64>, vector<4xf64>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %offsets = arith.constant dense<[3, 0, 2, 1]> : vector<4xi32>
  %block = vector.load %a[%c1, %c2] : memref<4x6xf64>, vector<2x3xf64>
  %some = vector.maskedload %a[%c2, %c1], %mask, %pass
      : memref<4x6xf64>, vector<4xi1>, vector<4xf64> into vector<4xf64>
  %spread = vector.expandload %a[%c2, %c1], %mask, %pass
      : memref<4x6xf64>, vector<4xi1>, vector<4xf64> into vector<4xf64>
  %picked = vector.gather %a[%c1, %c1][%offsets], %mask, %pass
      : memref<4x6xf64>, vector<4xi32>, vector<4xi1>, vector<4xf64> into vector<4xf64>
  vector.store %block, %a[%c2, %c1] : memref<4x6xf64>, vector<2x3xf64>
  vector.scatter %a[%c1, %c2][%offsets], %mask, %pass
      : memref<4x6xf64>, vector<4xi32>, vector<4xi1>, vector<4xf64>
  vector.compressstore %a[%c2, %c2], %mask, %pass : memref<4x6xf64>, vector<4xi1>, vector<4xf64>
  return %block, %some, %spread, %picked : vector<2x3xf64>, vector<4xf64>, vector<4xf64>, vector<4xf64>
}

#transposed = {
  indexing_maps = [affine_map<(k, i, j) -> (k, i)>, affine_map<(k, i, j) -> (j, k)>,
                   affine_map<(k, i, j) -> (j, i)>],
  iterator_types = ["reduction", "parallel", "parallel"]}
#matmul = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
#dot = {
  indexing_maps = [affine_map<(k, l) -> (k, l)>, affine_map<(k, l) -> (l, k)>, affine_map<(k, l) -> ()>],
  iterator_types = ["reduction", "reduction"]}

func.func @contract(%a: vector<5x3xf32>, %b: vector<3x5xf32>, %c: vector<3x3xf32>, %x: f32)
    -> (vector<3x3xf32>, vector<3x3xf32>, f32) {
  %plain = vector.contract #transposed %a, %b, %c : vector<5x3xf32>, vector<3x5xf32> into vector<3x3xf32>
  %mask = vector.constant_mask [2, 3, 4] : vector<3x3x5xi1>
  %masked = vector.mask %mask {
    vector.contract #matmul %b, %a, %c : vector<3x5xf32>, vector<5x3xf32> into vector<3x3xf32>
  } : vector<3x3x5xi1> -> vector<3x3xf32>
  %dot = vector.contract #dot %a, %b, %x : vector<5x3xf32>, vector<3x5xf32> into f32
  return %plain, %masked, %dot : vector<3x3xf32>, vector<3x3xf32>, f32
}

func.func @contract_int8(%a: vector<2x4xi8>, %b: vector<4x3xi8>, %c: vector<2x3xi32>) -> vector<2x3xi32> {
  %shift = arith.constant dense<60> : vector<2x4xi8>
  %signed = arith.subi %a, %shift : vector<2x4xi8>
  %r = vector.contract #matmul %signed, %b, %c : vector<2x4xi8>, vector<4x3xi8> into vector<2x3xi32>
  return %r : vector<2x3xi32>
}

func.func @outer(%a: vector<3xf32>, %b: vector<4xf32>, %c: vector<3x4xf32>, %x: f32)
    -> (vector<3x4xf32>, vector<3x4xf32>, vector<3xf32>, vector<3x4xf32>, vector<3x4xf32>) {
  %alone = vector.outerproduct %a, %b : vector<3xf32>, vector<4xf32>
  %fused = vector.outerproduct %a, %b, %c : vector<3xf32>, vector<4xf32>
  %axpy = vector.outerproduct %a, %x, %a : vector<3xf32>, f32
  %largest = vector.outerproduct %a, %b, %c {kind = #vector.kind<maximumf>} : vector<3xf32>, vector<4xf32>
  %fma = vector.fma %c, %alone, %fused : vector<3x4xf32>
  return %alone, %fused, %axpy, %largest, %fma
      : vector<3x4xf32>, vector<3x4xf32>, vector<3xf32>, vector<3x4xf32>, vector<3x4xf32>
}

func.func @multi_reduction(%a: vector<3x4x5xf32>, %b: vector<4xf32>, %c: vector<3x4xf32>, %x: f32,
                           %mask: vector<3x4x5xi1>) -> (vector<4xf32>, vector<3x4xf32>, f32, vector<3x4xf32>) {
  %sum = vector.multi_reduction <add>, %a, %b [0, 2] : vector<3x4x5xf32> to vector<4xf32>
  %least = vector.mask %mask {
    vector.multi_reduction <minimumf>, %a, %c [2] : vector<3x4x5xf32> to vector<3x4xf32>
  } : vector<3x4x5xi1> -> vector<3x4xf32>
  %all = vector.mask %mask {
    vector.multi_reduction <add>, %a, %x [0, 1, 2] : vector<3x4x5xf32> to f32
  } : vector<3x4x5xi1> -> f32
  %wide = vector.broadcast %c : vector<3x4xf32> to vector<5x3x4xf32>
  %turned = vector.transpose %wide, [1, 2, 0] : vector<5x3x4xf32> to vector<3x4x5xf32>
  %products = arith.mulf %a, %turned : vector<3x4x5xf32>
  %dots = vector.multi_reduction <add>, %products, %c [2] : vector<3x4x5xf32> to vector<3x4xf32>
  return %sum, %least, %all, %dots : vector<4xf32>, vector<3x4xf32>, f32, vector<3x4xf32>
}

func.func @reduction(%a: vector<9xf32>, %x: f32, %n: vector<9xi16>, %mask: vector<9xi1>) -> (f32, f32, i16, i16) {
  %sum = vector.reduction <add>, %a, %x : vector<9xf32> into f32
  %product = vector.reduction <mul>, %a : vector<9xf32> into f32
  %least = vector.mask %mask { vector.reduction <minsi>, %n : vector<9xi16> into i16 } : vector<9xi1> -> i16
  %parity = vector.reduction <xor>, %n : vector<9xi16> into i16
  return %sum, %product, %least, %parity : f32, f32, i16, i16
}

func.func @shapes(%a: vector<2x3x4xi32>, %row: vector<4xi32>, %column: vector<3x1xi32>)
    -> (vector<4x2x3xi32>, vector<6x4xi32>, vector<2x3x4xi32>, vector<2x3x4xi32>, vector<1x2x2xi32>,
        vector<2x3x4xi32>, vector<2x3x8xi32>, vector<2x3x2xi32>, vector<2x3x8xi16>, vector<3x3x4xi32>) {
  %transposed = vector.transpose %a, [2, 0, 1] : vector<2x3x4xi32> to vector<4x2x3xi32>
  %flat = vector.shape_cast %transposed : vector<4x2x3xi32> to vector<6x4xi32>
  %rows = vector.broadcast %row : vector<4xi32> to vector<2x3x4xi32>
  %columns = vector.broadcast %column : vector<3x1xi32> to vector<2x3x4xi32>
  %slice = vector.extract_strided_slice %a {offsets = [1, 1, 2], sizes = [1, 2, 2], strides = [1, 1, 1]}
      : vector<2x3x4xi32> to vector<1x2x2xi32>
  %patched = vector.insert_strided_slice %column, %a {offsets = [1, 0, 2], strides = [1, 1]}
      : vector<3x1xi32> into vector<2x3x4xi32>
  %woven = vector.interleave %a, %rows : vector<2x3x4xi32> -> vector<2x3x8xi32>
  %even, %odd = vector.deinterleave %a : vector<2x3x4xi32> -> vector<2x3x2xi32>
  %halves = vector.bitcast %a : vector<2x3x4xi32> to vector<2x3x8xi16>
  %shuffled = vector.shuffle %a, %rows [3, 0, 1] : vector<2x3x4xi32>, vector<2x3x4xi32>
  return %transposed, %flat, %rows, %columns, %slice, %patched, %woven, %odd, %halves, %shuffled
      : vector<4x2x3xi32>, vector<6x4xi32>, vector<2x3x4xi32>, vector<2x3x4xi32>, vector<1x2x2xi32>,
        vector<2x3x4xi32>, vector<2x3x8xi32>, vector<2x3x2xi32>, vector<2x3x8xi16>, vector<3x3x4xi32>
}

// Lowerings that are only right if an idle cast is folded away.
func.func @idle_shapes(%a: vector<2x3xi32>, %one: vector<1x1xi32>, %none: vector<i32>)
    -> (vector<2x3xi32>, vector<2x3xi32>, vector<2x3xi32>, vector<1x2x1x3xi32>, vector<i32>, vector<2x2xi32>,
        vector<2x3xi32>) {
  %cast = vector.shape_cast %a : vector<2x3xi32> to vector<2x3xi32>
  %same = vector.broadcast %cast : vector<2x3xi32> to vector<2x3xi32>
  %unturned = vector.transpose %a, [0, 1] : vector<2x3xi32> to vector<2x3xi32>
  %units = vector.shape_cast %a : vector<2x3xi32> to vector<1x2x1x3xi32>
  %scalar = vector.shape_cast %one : vector<1x1xi32> to vector<i32>
  %spread = vector.broadcast %none : vector<i32> to vector<2x2xi32>
  %whole = vector.extract_strided_slice %a {offsets = [0], sizes = [2], strides = [1]}
      : vector<2x3xi32> to vector<2x3xi32>
  return %cast, %same, %unturned, %units, %scalar, %spread, %whole
      : vector<2x3xi32>, vector<2x3xi32>, vector<2x3xi32>, vector<1x2x1x3xi32>, vector<i32>, vector<2x2xi32>,
        vector<2x3xi32>
}

func.func @lanes(%a: vector<2x2xf32>, %start: vector<2xf32>, %n: index)
    -> (vector<2x2xf32>, vector<2x2xf32>, vector<4xindex>, vector<3x9xi1>, vector<2xf32>, vector<2x2xf32>) {
  %c2 = arith.constant 2 : index
  %parts:4 = vector.to_elements %a : vector<2x2xf32>
  %reversed = vector.from_elements %parts#3, %parts#2, %parts#1, %parts#0 : vector<2x2xf32>
  %sums, %last = vector.scan <add>, %a, %start {inclusive = false, reduction_dim = 1}
      : vector<2x2xf32>, vector<2xf32>
  %steps = vector.step : vector<4xindex>
  %mask = vector.create_mask %c2, %n : vector<3x9xi1>
  %which = arith.remui %n, %c2 : index
  %row = vector.extract %a[%which] : vector<2xf32> from vector<2x2xf32>
  %replaced = vector.insert %parts#0, %a[%which, %which] : f32 into vector<2x2xf32>
  return %reversed, %sums, %steps, %mask, %row, %replaced
      : vector<2x2xf32>, vector<2x2xf32>, vector<4xindex>, vector<3x9xi1>, vector<2xf32>, vector<2x2xf32>
}
