// RUN: nform fuzz --self --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":187400173373630,"sizes":[[6,5],[9,3],[4,2],[-3,1]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: index) {
    %0:3 = affine.delinearize_index %arg0 into (%arg1, 1, 8) : index, index, index
    return
  }
}
