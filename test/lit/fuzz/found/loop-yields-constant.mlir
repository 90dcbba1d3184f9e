// RUN: nform fuzz --form loops --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":226023469328142,"sizes":[[null,1]],"version":1}
module {
  func.func @test(%arg0: tensor<2x2x2xf32>, %arg1: index) -> tensor<2x2x2xf32> {
    %c0 = arith.constant 0 : index
    %0 = scf.for %arg2 = %c0 to %arg1 step %arg1 iter_args(%arg3 = %arg0) -> (tensor<2x2x2xf32>) {
      %cst = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
      scf.yield %cst : tensor<2x2x2xf32>
    }
    %transposed = linalg.transpose ins(%arg0 : tensor<2x2x2xf32>) outs(%0 : tensor<2x2x2xf32>) permutation = [0, 2, 1] 
    return %transposed : tensor<2x2x2xf32>
  }
}
