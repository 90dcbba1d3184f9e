// RUN: nform fuzz --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":216808596250221,"sizes":[[null,6,null],[null,2,null],[null,0,null],[null,1,null]],"version":1}
module {
  func.func @test(%arg0: tensor<5x1x1xf32>, %arg1: index, %arg2: tensor<1x1xf32>) -> tensor<5x1x1xf32> {
    %inserted_slice = tensor.insert_slice %arg2 into %arg0[%arg1, 0, 0] [1, 1, 1] [1, 2, 1] : tensor<1x1xf32> into tensor<5x1x1xf32>
    return %inserted_slice : tensor<5x1x1xf32>
  }
}
