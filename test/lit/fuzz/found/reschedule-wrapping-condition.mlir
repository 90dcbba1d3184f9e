// RUN: nform fuzz --contract transform.nform.reschedule --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":260275923882200,"sizes":[[null,5,null,1,1],[null,2,null,2,2],[null,0,null,3,3],[null,1,null,0,0]],"version":1}
module {
  func.func @test(%arg0: memref<5xf32>, %arg1: index, %arg2: f32, %arg3: index, %arg4: index) {
    %c4 = arith.constant 4 : index
    scf.for %arg5 = %arg4 to %arg3 step %c4 {
      %0 = arith.addi %arg1, %arg1 : index
      %1 = arith.cmpi sge, %0, %arg1 : index
      scf.if %1 {
        memref.store %arg2, %arg0[%arg5] : memref<5xf32>
      }
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.nform.reschedule %0 tile 2 jam 2 threads 2
      transform.yield 
    }
  }
}
