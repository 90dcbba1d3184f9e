// RUN: nform fuzz --contract transform.nform.interchange --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":269583569977052,"sizes":[[6,null],[2,null],[4,null],[-3,null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: i8) {
    scf.for %arg2 = %arg0 to %arg0 step %arg0 {
      %c1_i8 = arith.constant 1 : i8
      scf.for %arg3 = %arg1 to %arg1 step %c1_i8  : i8 {
        scf.for %arg4 = %arg2 to %arg0 step %arg0 {
        }
      }
    } {target1}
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
