// RUN: nform fuzz --contract transform.nform.interchange --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":91754983232456,"sizes":[[4,6,null],[2,9,null],[4,1,null],[0,-1,null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: index, %arg2: i32) {
    %c4 = arith.constant 4 : index
    scf.for %arg3 = %arg0 to %arg0 step %arg0 {
      %c4_i32 = arith.constant 4 : i32
      scf.for %arg4 = %arg2 to %arg2 step %c4_i32  : i32 {
        scf.for %arg5 = %arg0 to %arg1 step %c4 {
        }
      } {target1}
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["scf.for"]} attributes {target1} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1:2 = transform.nform.loops %0
      transform.nform.interchange %1#0, %1#1
      transform.yield 
    }
  }
}
