// RUN: nform fuzz --contract convert-func-to-llvm --oracle compiled --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":83881944703286,"sizes":[[null]],"version":1}
module {
  func.func @test(%arg0: vector<1xi32>) -> vector<1x1xi32> {
    %0 = vector.shape_cast %arg0 : vector<1xi32> to vector<1x1xi32>
    return %0 : vector<1x1xi32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "convert-func-to-llvm" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
