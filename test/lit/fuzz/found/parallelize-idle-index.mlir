// RUN: nform fuzz --contract transform.nform.parallelize --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":65584469312088,"sizes":[[null,null],[null,null],[null,null],[null,null]],"version":1}
module {
  func.func @test(%arg0: memref<10xf64>, %arg1: f64) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0 = scf.for %arg2 = %c0 to %c1 step %c1 iter_args(%arg3 = %c0) -> (index) {
      memref.store %arg1, %arg0[%arg3] : memref<10xf64>
      scf.yield %arg3 : index
    } {target1}
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["scf.for"]} attributes {target1} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.nform.parallelize %0 into_forall
      transform.yield 
    }
  }
}
