// RUN: nform fuzz --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":172399403534167,"sizes":[[null],[null],[null],[null]],"version":1}
module {
  func.func @test(%arg0: vector<2x3xf32>) -> vector<3x2xf32> {
    %0 = vector.shape_cast %arg0 : vector<2x3xf32> to vector<3x2xf32>
    %sin, %cos = math.sincos %0 : vector<3x2xf32>
    return %cos : vector<3x2xf32>
  }
}
