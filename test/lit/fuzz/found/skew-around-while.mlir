// RUN: nform fuzz --contract transform.nform.skew --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":163160643726424,"sizes":[[null,null,5,null],[null,null,3,null],[null,null,4,null],[null,null,0,null]],"version":1}
module {
  func.func @test(%arg0: memref<8xf64>, %arg1: f64, %arg2: index, %arg3: i1) {
    scf.for %arg4 = %arg2 to %arg2 step %arg2 {
      scf.for %arg5 = %arg4 to %arg2 step %arg2 {
        %0 = scf.while (%arg6 = %arg2) : (index) -> index {
          scf.condition(%arg3) %arg6 : index
        } do {
        ^bb0(%arg6: index):
          memref.store %arg1, %arg0[%arg5] : memref<8xf64>
          scf.yield %arg6 : index
        }
      }
    } {target1}
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["scf.for"]} attributes {target1} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1:2 = transform.nform.loops %0
      transform.nform.skew %1#1 along %1#0 by 2
      transform.yield 
    }
  }
}
