// RUN: nform fuzz --contract transform.nform.reschedule --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":14105478735221,"sizes":[[7,[7],null],[2,[0],null],[1,[0],null],[-1,[0],null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: memref<?xi1>, %arg2: memref<9x12xi1>) {
    affine.for %arg3 = 5 to %arg0 {
      affine.for %arg4 = 5 to %arg0 {
        affine.for %arg5 = 5 to %arg0 {
          affine.for %arg6 = 5 to %arg0 {
            %0 = affine.load %arg1[%arg6] : memref<?xi1>
            %false = arith.constant false
            %false_0 = arith.constant false
            %1 = arith.addi %false_0, %false : i1
            %2 = arith.addi %0, %1 : i1
            affine.store %2, %arg1[%arg6] : memref<?xi1>
            %3 = affine.load %arg1[%arg3 floordiv 2 - 1] : memref<?xi1>
            %4 = affine.load %arg1[%arg3 floordiv 2 - 1] : memref<?xi1>
            %5 = arith.andi %3, %4 : i1
            affine.store %5, %arg2[%arg4, %arg3] : memref<9x12xi1>
          }
        }
      }
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.nform.reschedule %0 tile 3 jam 3 threads 1
      transform.yield 
    }
  }
}
