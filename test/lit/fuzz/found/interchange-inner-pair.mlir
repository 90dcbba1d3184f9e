// RUN: nform fuzz --contract transform.nform.interchange --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":275302837902782,"sizes":[[2,null,7,null],[3,null,2,null],[1,null,4,null],[2,null,0,null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: memref<6x10x10xi32>, %arg2: index, %arg3: i32) {
    %c1 = arith.constant 1 : index
    scf.for %arg4 = %arg0 to %arg2 step %arg0 {
      %c2_i32 = arith.constant 2 : i32
      scf.for %arg5 = %arg3 to %arg3 step %c2_i32  : i32 {
        scf.for %arg6 = %arg0 to %arg0 step %c1 {
          memref.store %c2_i32, %arg1[%arg0, %arg0, %arg0] : memref<6x10x10xi32>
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
