// RUN: nform fuzz --contract remove-dead-values --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":10581825482543,"sizes":[[5,[2,5],[2,5],null,null],[3,[2,5],[2,5],null,null],[0,[2,5],[2,5],null,null],[1,[2,5],[2,5],null,null]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: memref<2x?xi32>, %arg2: memref<2x?xi32>, %arg3: vector<2xi32>, %arg4: i1) {
    %c2 = arith.constant 2 : index
    %0 = scf.if %arg4 -> (memref<2x?xi32>) {
      scf.yield %arg1 : memref<2x?xi32>
    } else {
      scf.yield %arg2 : memref<2x?xi32>
    }
    %subview = memref.subview %0[0, 1] [1, %c2] [1, 1] : memref<2x?xi32> to memref<1x?xi32, strided<[?, 1], offset: 1>>
    %cst = arith.constant dense<true> : vector<2xi1>
    vector.compressstore %subview[%arg0, %arg0], %cst, %arg3 : memref<1x?xi32, strided<[?, 1], offset: 1>>, vector<2xi1>, vector<2xi32>
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "remove-dead-values" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
