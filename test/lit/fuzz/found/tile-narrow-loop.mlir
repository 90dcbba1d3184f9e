// RUN: nform fuzz --contract transform.nform.tile --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":126313609809145,"sizes":[[4,[6,6,7],null,null],[9,[11,11,12],null,null],[0,[2,2,3],null,null],[-3,[0,0,0],null,null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: memref<?x?x?xi16>, %arg2: i16, %arg3: i64) {
    %c1 = arith.constant 1 : index
    %c1_i64 = arith.constant 1 : i64
    scf.for %arg4 = %arg3 to %arg3 step %c1_i64  : i64 {
      %0 = arith.index_cast %arg4 : i64 to index
      scf.for %arg5 = %arg0 to %arg0 step %c1 {
        memref.store %arg2, %arg1[%0, %arg0, %arg0] : memref<?x?x?xi16>
      }
    } {target1}
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["scf.for"]} attributes {target1} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1:2 = transform.nform.loops %0
      transform.nform.tile %1#0, %1#1 sizes [2, 3]
      transform.yield 
    }
  }
}
