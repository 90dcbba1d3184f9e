// RUN: nform fuzz --contract one-shot-bufferize --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":50454633828077,"sizes":[[null,null]],"version":1}
module {
  func.func @test(%arg0: tensor<6xf32>, %arg1: f32) -> tensor<6xf32> {
    %0 = arith.subf %arg0, %arg0 : tensor<6xf32>
    %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<6xf32>) -> tensor<6xf32>
    return %1 : tensor<6xf32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "one-shot-bufferize" with options = {"allow-return-allocs-from-loops" = "true", "bufferize-function-boundaries" = "true"} to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
