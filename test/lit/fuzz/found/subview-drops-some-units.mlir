// RUN: nform fuzz --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":47859485232154,"sizes":[[[1,2,4],0],[[1,2,4],0],[[1,2,4],0],[[1,2,4],0]],"version":1}
module {
  func.func @test(%arg0: tensor<1x2x?xi8>, %arg1: index) -> tensor<2x1xi8> {
    %extracted_slice = tensor.extract_slice %arg0[%arg1, 0, 3] [1, 2, 1] [1, 1, 2] : tensor<1x2x?xi8> to tensor<2x1xi8>
    return %extracted_slice : tensor<2x1xi8>
  }
}
