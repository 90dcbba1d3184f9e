// RUN: nform fuzz --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":41274289819250,"sizes":[[null],[null],[null],[null]],"version":1}
module {
  func.func @test(%arg0: vector<4x8xindex>) -> vector<4x4xindex> {
    %res1, %res2 = vector.deinterleave %arg0 : vector<4x8xindex> -> vector<4x4xindex>
    return %res2 : vector<4x4xindex>
  }
}
