// RUN: nform fuzz --form algebraic --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":109155480614596,"sizes":[[null,null],[null,null],[null,null],[null,null]],"version":1}
module {
  func.func @test(%arg0: vector<8x4x4xf32>, %arg1: vector<4x4xf32>) -> vector<4xf32> {
    %c1 = arith.constant 1 : index
    %0 = vector.insert %arg1, %arg0 [%c1] : vector<4x4xf32> into vector<8x4x4xf32>
    %1 = vector.extract %0[0, 1] : vector<4xf32> from vector<8x4x4xf32>
    return %1 : vector<4xf32>
  }
}
