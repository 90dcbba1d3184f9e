func.func private @table() -> tensor<2x3xi32> {
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  return %t : tensor<2x3xi32>
}

func.func @values_do_not_change() -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
    attributes {expect = "2[1 1], 2[1 2], 2[2 1]"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ones = tensor.from_elements %one, %one : tensor<2xi32>
  %shared = tensor.from_elements %one, %one : tensor<2xi32>
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%old = %ones) -> tensor<2xi32> {
    %new = tensor.insert %two into %shared[%i] : tensor<2xi32>
    scf.yield %new : tensor<2xi32>
  }
  %first = tensor.insert %two into %ones[%c0] : tensor<2xi32>
  return %ones, %last, %first : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}
func.func @slices() -> (tensor<2x3xi32>, tensor<4x3xi32>, tensor<2x5xi32>)
    attributes {expect = "2x3[4 2 3 6 5 6], 4x3[1 2 3 4 5 6 4 2 3 6 5 6], 2x5[0 1 2 3 4 0 4 5 6 4]"} {
  %t = call @table() : () -> tensor<2x3xi32>
  %row = tensor.extract_slice %t[1, 0] [1, 2] [1, 2] : tensor<2x3xi32> to tensor<2xi32>
  %put = tensor.insert_slice %row into %t[0, 0] [2, 1] [1, 1] : tensor<2xi32> into tensor<2x3xi32>
  %both = tensor.concat dim(0) %t, %put : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<4x3xi32>
  %padded = tensor.pad %t low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    %x = arith.index_cast %j : index to i32
    tensor.yield %x : i32
  } : tensor<2x3xi32> to tensor<2x5xi32>
  return %put, %both, %padded : tensor<2x3xi32>, tensor<4x3xi32>, tensor<2x5xi32>
}
func.func @shapes() -> (i32, index, index, tensor<1xf32>, tensor<2xindex>)
    attributes {expect = "4, 2, 2, 1[1.0], 2[0 1]"} {
  %c1 = arith.constant 1 : index
  %t = call @table() : () -> tensor<2x3xi32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
  %pairs = tensor.expand_shape %flat [[0, 1]] output_shape [3, 2] : tensor<6xi32> into tensor<3x2xi32>
  %x = tensor.extract %pairs[%c1, %c1] : tensor<3x2xi32>
  %shape = arith.constant dense<[3, 2]> : tensor<2xindex>
  %reshaped = tensor.reshape %t(%shape) : (tensor<2x3xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %unranked = tensor.cast %reshaped : tensor<?x?xi32> to tensor<*xi32>
  %dim = tensor.dim %unranked, %c1 : tensor<*xi32>
  %rank = tensor.rank %unranked : tensor<*xi32>
  %bits = arith.constant dense<0x3F800000> : tensor<1xi32>
  %float = tensor.bitcast %bits : tensor<1xi32> to tensor<1xf32>
  %count = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xindex>
  return %x, %dim, %rank, %float, %count : i32, index, index, tensor<1xf32>, tensor<2xindex>
}
func.func @indexed() -> (tensor<2x2xi32>, tensor<2x3xi32>) attributes {expect = "2x2[3 6 1 4], 2x3[3 2 1 6 5 4]"} {
  %t = call @table() : () -> tensor<2x3xi32>
  %from = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>
  %to = arith.constant dense<[[0], [2]]> : tensor<2x1xindex>
  %columns = tensor.gather %t[%from] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x2xi32>
  %swapped = tensor.scatter %columns into %t[%to] scatter_dims([1]) unique
      : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
  return %columns, %swapped : tensor<2x2xi32>, tensor<2x3xi32>
}

func.func @named() -> (tensor<2x2xi32>, tensor<2xi32>, tensor<2x3xi32>)
    attributes {expect = "2x2[15 33 33 78], 2[7 16], 2x3[1 4 9 16 25 36]"} {
  %t = call @table() : () -> tensor<2x3xi32>
  %empty = tensor.empty() : tensor<3x2xi32>
  %turned = linalg.transpose ins(%t : tensor<2x3xi32>) outs(%empty : tensor<3x2xi32>) permutation = [1, 0]
  %ones = arith.constant dense<1> : tensor<2x2xi32>
  %product = linalg.matmul ins(%t, %turned : tensor<2x3xi32>, tensor<3x2xi32>) outs(%ones : tensor<2x2xi32>) -> tensor<2x2xi32>
  %start = arith.constant dense<1> : tensor<2xi32>
  %sums = linalg.reduce { arith.addi } ins(%t : tensor<2x3xi32>) outs(%start : tensor<2xi32>) dimensions = [1]
  %squares = linalg.map { arith.muli } ins(%t, %t : tensor<2x3xi32>, tensor<2x3xi32>) outs(%t : tensor<2x3xi32>)
  return %product, %sums, %squares : tensor<2x2xi32>, tensor<2xi32>, tensor<2x3xi32>
}
func.func @unwritten_outputs_stay() -> tensor<2x2xindex> attributes {expect = "2x2[0 7 7 1]"} {
  %sevens = arith.constant dense<7> : tensor<2x2xindex>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      outs(%sevens : tensor<2x2xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<2x2xindex>
  return %r : tensor<2x2xindex>
}
func.func @shapes_disagree() attributes {expect = "undefined: shapes disagree"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.empty(%c1) : tensor<?xf32>
  %b = tensor.empty(%c0) : tensor<?xf32>
  %r = linalg.copy ins(%a : tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return
}
func.func @packing() -> (tensor<2x2x2xi32>, tensor<2x3xi32>)
    attributes {expect = "2x2x2[1 2 4 5 3 0 6 0], 2x3[1 2 3 4 5 6]"} {
  %t = call @table() : () -> tensor<2x3xi32>
  %zero = arith.constant 0 : i32
  %tiles = tensor.empty() : tensor<2x2x2xi32>
  %packed = linalg.pack %t padding_value(%zero : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %tiles : tensor<2x3xi32> -> tensor<2x2x2xi32>
  %empty = tensor.empty() : tensor<2x3xi32>
  %plain = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %empty : tensor<2x2x2xi32> -> tensor<2x3xi32>
  return %packed, %plain : tensor<2x2x2xi32>, tensor<2x3xi32>
}
func.func @softmax() -> tensor<2x2xf32> attributes {expect = "2x2[0.5 0.0 0.5 1.0]"} {
  %x = arith.constant dense<[[1000.0, 0xFF800000], [1000.0, 3.0]]> : tensor<2x2xf32>
  %r = linalg.softmax dimension(0) ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
