// RUN: nform fuzz --contract transform.nform.tile --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":11522241771248,"sizes":[[null,null,null,1],[null,null,null,2],[null,null,null,3],[null,null,null,0]],"version":1}
module {
  func.func @test(%arg0: memref<8x8xf32>, %arg1: memref<8x2xf32, strided<[?, ?], offset: ?>>, %arg2: memref<2x8xf32, strided<[8, 1], offset: ?>>, %arg3: index) {
    scf.for %arg4 = %arg3 to %arg3 step %arg3 {
      %subview = memref.subview %arg0[%arg4, 0] [2, 8] [1, 1] : memref<8x8xf32> to memref<2x8xf32, strided<[8, 1], offset: ?>>
      linalg.transpose ins(%arg1 : memref<8x2xf32, strided<[?, ?], offset: ?>>) outs(%arg2 : memref<2x8xf32, strided<[8, 1], offset: ?>>) permutation = [1, 0] 
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["linalg.transpose"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1 = transform.cast %0 : !transform.any_op to !transform.any_op
      transform.nform.tile %1 sizes [0, 2]
      transform.yield 
    }
  }
}
