// RUN: nform fuzz --contract finalize-memref-to-llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":12951025527007,"sizes":[[4,null,null],[2,null,null],[4,null,null],[-3,null,null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: f32, %arg2: memref<12x9xf32>) {
    %0 = memref.atomic_rmw mulf %arg1, %arg2[%arg0, %arg0] : (f32, memref<12x9xf32>) -> f32
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "finalize-memref-to-llvm" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
