// The sparsifier folds what it sees, and would make `a` of the complex `(a + b) - b`.
// RUN: nform run %s --function beside --arg '0=[0, 2]' --arg 1=1 --arg 2=1e20 --repeat 0 | FileCheck %s
// CHECK: result1: f32 = 0
// CHECK: results agree

#Sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

func.func @beside(%t: tensor<2xf32, #Sparse>, %x: f32, %y: f32) -> (tensor<2xf32>, f32) {
  %a = complex.create %x, %x : complex<f32>
  %b = complex.create %y, %y : complex<f32>
  %sum = complex.add %a, %b : complex<f32>
  %back = complex.sub %sum, %b : complex<f32>
  %part = complex.re %back : complex<f32>
  %dense = sparse_tensor.convert %t : tensor<2xf32, #Sparse> to tensor<2xf32>
  return %dense, %part : tensor<2xf32>, f32
}
