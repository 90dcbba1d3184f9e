// RUN: nform fuzz --form llvm --replay %s
// LLVM drops trips of this loop where it vectorizes it, as it does for AVX-512.
// RUN: nform compile %s --schedule none --cpu x86-64-v4 -o %t
// RUN: not grep vector.reduce.fmin %t
// END.
// inputs: {"entry":"test","may_alias":false,"seed":108305894208685,"sizes":[[null,null,null,null]],"version":1}
module {
  func.func @test(%arg0: tensor<7x6x4x2xf32>, %arg1: tensor<7x4x2xf32>, %arg2: tensor<7x4x5xf32>, %arg3: tensor<7x2x5xf32>) -> tensor<7x4x5xf32> {
    %reduced = linalg.reduce ins(%arg0 : tensor<7x6x4x2xf32>) outs(%arg1 : tensor<7x4x2xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %3 = arith.minnumf %in, %init : f32
        linalg.yield %3 : f32
      }
    %0 = tensor.empty() : tensor<7x4x2xf32>
    %1 = bufferization.materialize_in_destination %reduced in %0 : (tensor<7x4x2xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %2 = linalg.batch_matmul ins(%1, %arg3 : tensor<7x4x2xf32>, tensor<7x2x5xf32>) outs(%arg2 : tensor<7x4x5xf32>) -> tensor<7x4x5xf32>
    return %2 : tensor<7x4x5xf32>
  }
}
