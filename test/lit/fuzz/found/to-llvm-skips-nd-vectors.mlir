// RUN: nform fuzz --contract convert-to-llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":112843669961085,"sizes":[[null],[null],[null],[null]],"version":1}
module {
  func.func @test(%arg0: vector<4x3x12xi8>) -> vector<4x3x3xf32> {
    %0 = vector.bitcast %arg0 : vector<4x3x12xi8> to vector<4x3x3xf32>
    return %0 : vector<4x3x3xf32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "convert-to-llvm" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
