// RUN: nform fuzz --contract transform.structured.generalize --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":104369691981973,"sizes":[[[5,5,5],null],[[5,5,5],null],[[5,5,5],null],[[5,5,5],null]],"version":1}
module {
  func.func @test(%arg0: memref<5x?x5xi8>, %arg1: memref<5xi8>) {
    %cast = memref.cast %arg1 : memref<5xi8> to memref<?xi8>
    linalg.broadcast ins(%cast : memref<?xi8>) outs(%arg0 : memref<5x?x5xi8>) dimensions = [0, 2] 
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["linalg.broadcast"]} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1 = transform.structured.generalize %0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
