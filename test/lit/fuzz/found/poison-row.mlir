// RUN: nform fuzz --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":13326361437964,"sizes":[[null,null]],"version":1}
module {
  func.func @test(%arg0: vector<1x6xi32>, %arg1: vector<3x6xi32>) -> vector<3x6xi32> {
    %0 = vector.shuffle %arg1, %arg0 [-1, -1, 0] : vector<3x6xi32>, vector<1x6xi32>
    return %0 : vector<3x6xi32>
  }
}
