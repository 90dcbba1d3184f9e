// RUN: nform fuzz --contract convert-math-to-llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":207025097923046,"sizes":[[null],[null],[null],[null]],"version":1}
module {
  func.func @test(%arg0: f32) -> i1 {
    %0 = math.isnormal %arg0 : f32
    return %0 : i1
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "convert-math-to-llvm" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
