// The sparsifier folds what it sees, and this cast there and back is not the identity.
// RUN: nform run %s --function beside --arg '0=[0, 2]' --arg 1=300 --repeat 0 | FileCheck %s
// CHECK: result1: index = 44
// CHECK: results agree

#Sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

func.func @beside(%a: tensor<2xf32, #Sparse>, %n: index) -> (tensor<2xf32>, index) {
  %narrow = arith.index_cast %n : index to i8
  %back = arith.index_cast %narrow : i8 to index
  %dense = sparse_tensor.convert %a : tensor<2xf32, #Sparse> to tensor<2xf32>
  return %dense, %back : tensor<2xf32>, index
}
