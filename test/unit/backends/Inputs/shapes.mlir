// Shapes on which upstream's lowerings fail.

func.func @expand_to_two_dynamic_sizes(%t: tensor<12xf32>) -> tensor<?x?xf32> {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %any = tensor.cast %t : tensor<12xf32> to tensor<?xf32>
  %rows = tensor.expand_shape %any [[0, 1]] output_shape [%c3, %c4] : tensor<?xf32> into tensor<?x?xf32>
  %negated = arith.negf %rows : tensor<?x?xf32>
  return %negated : tensor<?x?xf32>
}

func.func @pad_of_nothing(%x: i32) -> tensor<2xi32> {
  %nothing = tensor.empty() : tensor<0xi32>
  %padded = tensor.pad %nothing low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<0xi32> to tensor<2xi32>
  return %padded : tensor<2xi32>
}

func.func @masked_write_of_full_size(%t: tensor<3xi32>, %x: i32) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %mask = vector.constant_mask [1] : vector<3xi1>
  %lanes = vector.broadcast %x : i32 to vector<3xi32>
  %written = vector.transfer_write %lanes, %t[%c0], %mask : vector<3xi32>, tensor<3xi32>
  return %written : tensor<3xi32>
}

func.func @write_of_one_row(%t: tensor<2x3xi32>, %x: i32) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : index
  %lanes = vector.broadcast %x : i32 to vector<3xi32>
  %written = vector.transfer_write %lanes, %t[%c0, %c0] : vector<3xi32>, tensor<2x3xi32>
  return %written : tensor<2x3xi32>
}

func.func @folds_to_a_constant_of_no_size(%t: tensor<?xi32>) -> tensor<?xi32> {
  %zeros = arith.xori %t, %t : tensor<?xi32>
  return %zeros : tensor<?xi32>
}

func.func @pad_that_is_all_padding(%x: i32) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %nothing = tensor.empty(%c0) : tensor<?xi32>
  %padded = tensor.pad %nothing low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<?xi32> to tensor<3xi32>
  return %padded : tensor<3xi32>
}

func.func @slice_drops_one_of_two_units(%a: tensor<2x2x5xi8>) -> tensor<2x1xi8> {
  %s = tensor.extract_slice %a[1, 0, 3] [1, 2, 1] [1, 1, 2] : tensor<2x2x5xi8> to tensor<2x1xi8>
  return %s : tensor<2x1xi8>
}
