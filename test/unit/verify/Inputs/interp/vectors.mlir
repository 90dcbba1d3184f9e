memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @rearranging() -> (vector<3x2xi32>, vector<2x3xi32>, vector<2x3xi32>, vector<4xi32>, vector<6xi32>, i32)
    attributes {expect = "3x2[1 4 2 5 3 6], 2x3[4 5 6 5 6 6], 2x3[1 1 1 4 4 4], 4[1 ? 6 4], 6[1 4 2 5 3 6], ?"} {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %turned = vector.transpose %v, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  %top = vector.extract %v[0] : vector<3xi32> from vector<2x3xi32>
  %bottom = vector.extract %v[1] : vector<3xi32> from vector<2x3xi32>
  %twice = vector.insert %bottom, %v[0] : vector<3xi32> into vector<2x3xi32>
  %tail = vector.extract_strided_slice %bottom {offsets = [1], sizes = [2], strides = [1]} : vector<3xi32> to vector<2xi32>
  %moved = vector.insert_strided_slice %tail, %twice {offsets = [1, 0], strides = [1]} : vector<2xi32> into vector<2x3xi32>
  %column = vector.extract_strided_slice %v {offsets = [0, 0], sizes = [2, 1], strides = [1, 1]} : vector<2x3xi32> to vector<2x1xi32>
  %spread = vector.broadcast %column : vector<2x1xi32> to vector<2x3xi32>
  %picked = vector.shuffle %top, %bottom [0, -1, 5, 3] : vector<3xi32>, vector<3xi32>
  %woven = vector.interleave %top, %bottom : vector<3xi32> -> vector<6xi32>
  %c3 = arith.constant 3 : index
  %beyond = vector.extract %top[%c3] : i32 from vector<3xi32>
  return %turned, %moved, %spread, %picked, %woven, %beyond
      : vector<3x2xi32>, vector<2x3xi32>, vector<2x3xi32>, vector<4xi32>, vector<6xi32>, i32
}
func.func @lanes() -> (vector<2xindex>, vector<1x2xi8>, vector<2x2xi1>) attributes {expect = "2[3 1], 1x2[2 1], 2x2[true false true false]"} {
  %step = vector.step : vector<4xindex>
  %even, %odd = vector.deinterleave %step : vector<4xindex> -> vector<2xindex>
  %e:2 = vector.to_elements %odd : vector<2xindex>
  %swapped = vector.from_elements %e#1, %e#0 : vector<2xindex>
  %wide = arith.constant dense<0x0102> : vector<1xi16>
  %bytes = vector.bitcast %wide : vector<1xi16> to vector<2xi8>
  %row = vector.shape_cast %bytes : vector<2xi8> to vector<1x2xi8>
  %mask = vector.create_mask %e#1, %e#0 : vector<2x2xi1>
  return %swapped, %row, %mask : vector<2xindex>, vector<1x2xi8>, vector<2x2xi1>
}
func.func @reductions() -> (vector<2xi32>, vector<2x2xi32>, vector<2x3xi32>, i32)
    attributes {expect = "2[4 1], 2x2[15 33 33 78], 2x3[1 1 2 1 4 20], 6"} {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %ones = arith.constant dense<1> : vector<2xi32>
  %mask = vector.constant_mask [1, 2] : vector<2x3xi1>
  %sums = vector.mask %mask {
    vector.multi_reduction <add>, %v, %ones [1] : vector<2x3xi32> to vector<2xi32>
  } : vector<2x3xi1> -> vector<2xi32>
  %start = arith.constant dense<1> : vector<2x2xi32>
  %product = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]}
      %v, %v, %start : vector<2x3xi32>, vector<2x3xi32> into vector<2x2xi32>
  %scan:2 = vector.scan <mul>, %v, %ones {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  %row = vector.extract %v[1] : vector<3xi32> from vector<2x3xi32>
  %max = vector.reduction <maxsi>, %row : vector<3xi32> into i32
  return %sums, %product, %scan#0, %max : vector<2xi32>, vector<2x2xi32>, vector<2x3xi32>, i32
}
// 4097 * 4097 is one more than the nearest f32.
func.func @what_fuses() -> (vector<1xf32>, vector<1xf32>, f32) attributes {expect = "1[1.0], 1[1.0], 0.0"} {
  %x = arith.constant 4097.0 : f32
  %y = arith.constant -16785408.0 : f32
  %a = vector.broadcast %x : f32 to vector<1xf32>
  %c = vector.broadcast %y : f32 to vector<1xf32>
  %fma = vector.fma %a, %a, %c : vector<1xf32>
  %outer = vector.outerproduct %a, %x, %c : vector<1xf32>, f32
  %dot = vector.contract {iterator_types = ["reduction"],
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
      %a, %a, %y : vector<1xf32>, vector<1xf32> into f32
  return %fma, %outer, %dot : vector<1xf32>, vector<1xf32>, f32
}

func.func @transfers() -> (vector<3x2xi32>, vector<2x2xi32>, tensor<2x3xi32>)
    attributes {expect = "3x2[2 0 3 0 0 0], 2x2[2 2 5 5], 2x3[? 2 3 ? 0 0]"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %t = memref.get_global @table : memref<2x3xi32>
  %mask = vector.constant_mask [1, 3] : vector<2x3xi1>
  %turned = vector.transfer_read %t[%c0, %c1], %zero, %mask {permutation_map = affine_map<(i, j) -> (j, i)>}
      : memref<2x3xi32>, vector<3x2xi32>
  %spread = vector.transfer_read %t[%c0, %c1], %zero {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (i, 0)>}
      : memref<2x3xi32>, vector<2x2xi32>
  %empty = tensor.empty() : tensor<2x3xi32>
  %back = vector.transfer_write %turned, %empty[%c0, %c1] {permutation_map = affine_map<(i, j) -> (j, i)>}
      : vector<3x2xi32>, tensor<2x3xi32>
  return %turned, %spread, %back : vector<3x2xi32>, vector<2x2xi32>, tensor<2x3xi32>
}
func.func @not_in_bounds() attributes {expect = "undefined: [1, 3]"} {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %t = memref.get_global @table : memref<2x3xi32>
  %v = vector.transfer_read %t[%c1, %c1], %zero {in_bounds = [true]} : memref<2x3xi32>, vector<3xi32>
  return
}
func.func @load_past_the_row() attributes {expect = "undefined: out of the bounds"} {
  %c0 = arith.constant 0 : index
  %t = memref.get_global @table : memref<2x3xi32>
  %v = vector.load %t[%c0, %c0] : memref<2x3xi32>, vector<4xi32>
  return
}
func.func @masked() -> (vector<3xi32>, vector<3xi32>, vector<3xi32>, memref<4x3xi32>)
    attributes {expect = "3[1 0 3], 3[1 0 2], 3[5 0 1], 4x3[1 ? 3 1 3 ? 3 ? ? 1 1 3]"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %t = memref.get_global @table : memref<2x3xi32>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %zeros = arith.constant dense<0> : vector<3xi32>
  %places = arith.constant dense<[4, 99, 0]> : vector<3xi32>
  %a = vector.maskedload %t[%c0, %c0], %mask, %zeros : memref<2x3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  %b = vector.expandload %t[%c0, %c0], %mask, %zeros : memref<2x3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  %c = vector.gather %t[%c0, %c0][%places], %mask, %zeros
      : memref<2x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  %m = memref.alloc() : memref<4x3xi32>
  vector.maskedstore %m[%c0, %c0], %mask, %a : memref<4x3xi32>, vector<3xi1>, vector<3xi32>
  vector.compressstore %m[%c1, %c0], %mask, %a : memref<4x3xi32>, vector<3xi1>, vector<3xi32>
  vector.store %a, %m[%c3, %c0] : memref<4x3xi32>, vector<3xi32>
  vector.scatter %m[%c2, %c0][%places], %mask, %a : memref<4x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32>
  return %a, %b, %c, %m : vector<3xi32>, vector<3xi32>, vector<3xi32>, memref<4x3xi32>
}
func.func @memref_of_vectors() -> vector<2xi32> attributes {expect = "2[3 4]"} {
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %whole = memref.alloca() : memref<vector<2x2xi32>>
  memref.store %v, %whole[] : memref<vector<2x2xi32>>
  %rows = vector.type_cast %whole : memref<vector<2x2xi32>> to memref<2xvector<2xi32>>
  %row = memref.load %rows[%c1] : memref<2xvector<2xi32>>
  return %row : vector<2xi32>
}

func.func @mask_of_poison() -> vector<2xi1> attributes {expect = "2[? ?]"} {
  %p = ub.poison : index
  %mask = vector.create_mask %p : vector<2xi1>
  return %mask : vector<2xi1>
}

func.func @sum_of_no_lanes() -> f32 attributes {expect = "-0.0"} {
  %v = arith.constant dense<1.0> : vector<2xf32>
  %off = arith.constant dense<false> : vector<2xi1>
  %r = vector.mask %off { vector.reduction <add>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32
  return %r : f32
}

func.func @scale() -> index attributes {expect = "1"} {
  %scale = vector.vscale
  return %scale : index
}
