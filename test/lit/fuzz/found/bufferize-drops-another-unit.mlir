// RUN: nform fuzz --form loops --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":144677139961927,"sizes":[[0,1,[4,4,4,4,4]],[0,0,[4,4,4,4,4]],[0,1,[4,4,4,4,4]],[0,0,[4,4,4,4,4]]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: index, %arg2: tensor<10x?x?x?x11xf16>) -> tensor<?x1x1xf16> {
    %extracted_slice = tensor.extract_slice %arg2[2, 2, 1, 1, 1] [4, %arg0, 3, %arg0, 4] [2, 1, 1, 1, %arg0] : tensor<10x?x?x?x11xf16> to tensor<4x?x3x?x4xf16>
    %extracted_slice_0 = tensor.extract_slice %extracted_slice[1, 0, 0, 0, 0] [1, %arg0, 1, 1, 4] [1, 1, 1, 1, 1] : tensor<4x?x3x?x4xf16> to tensor<?x1x1x4xf16>
    %extracted_slice_1 = tensor.extract_slice %extracted_slice_0[1, 0, 0, %arg1] [%arg0, 1, 1, 1] [3, 1, 1, 1] : tensor<?x1x1x4xf16> to tensor<?x1x1xf16>
    return %extracted_slice_1 : tensor<?x1x1xf16>
  }
}
