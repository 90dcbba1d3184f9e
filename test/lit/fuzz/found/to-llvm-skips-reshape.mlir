// RUN: nform fuzz --contract convert-to-llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":249331266798836,"sizes":[[[1],null],[[3],null],[[4],null],[[1],null]],"version":1}
module {
  func.func @test(%arg0: memref<?xf32>, %arg1: memref<1xindex>) -> memref<?xf32> {
    %reshape = memref.reshape %arg0(%arg1) : (memref<?xf32>, memref<1xindex>) -> memref<?xf32>
    return %reshape : memref<?xf32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "convert-to-llvm" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
