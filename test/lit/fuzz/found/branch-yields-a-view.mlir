// RUN: nform fuzz --contract transform.scf.take_assumed_branch --replay %s
// END.
func.func @test(%m: memref<4xf32>, %x: f32, %i: index) {
  %true = arith.constant true
  %view = memref.cast %m : memref<4xf32> to memref<?xf32>
  %chosen = scf.if %true -> memref<?xf32> {
    scf.yield %view : memref<?xf32>
  } else {
    scf.yield %view : memref<?xf32>
  }
  %c0 = arith.constant 0 : index
  memref.store %x, %chosen[%c0] : memref<?xf32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %if = transform.structured.match ops{["scf.if"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.scf.take_assumed_branch %if : (!transform.any_op) -> ()
    transform.yield
  }
}
