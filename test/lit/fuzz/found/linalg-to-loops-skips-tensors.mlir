// RUN: nform fuzz --contract convert-linalg-to-loops --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":137742417891206,"sizes":[[null]],"version":1}
#map = affine_map<(d0) -> (d0)>
module {
  func.func @test(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%arg0 : tensor<2xf32>) {
    ^bb0(%out: f32):
      %1 = linalg.index 0 : index
      %2 = arith.index_castui %1 : index to i32
      %3 = arith.sitofp %2 : i32 to f32
      linalg.yield %3 : f32
    } -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "convert-linalg-to-loops" to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
