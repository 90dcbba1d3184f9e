// RUN: nform fuzz --contract buffer-results-to-out-params --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":229989754480509,"sizes":[[6,2,null,null],[9,1,null,null],[4,1,null,null],[-1,5,null,null]],"version":1}
#map = affine_map<(d0) -> (d0)>
#set = affine_set<()[s0, s1] : (-((s0 ceildiv s1) * -2 + 2) == 0)>
module {
  func.func @test(%arg0: index, %arg1: index, %arg2: tensor<5xf64>, %arg3: f64) -> tensor<5xf64> {
    %0 = affine.if #set()[%arg0, %arg1] -> tensor<5xf64> {
      affine.yield %arg2 : tensor<5xf64>
    } else {
      affine.yield %arg2 : tensor<5xf64>
    }
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<5xf64>) {
    ^bb0(%out: f64):
      linalg.yield %arg3 : f64
    } -> tensor<5xf64>
    return %1 : tensor<5xf64>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.apply_registered_pass "one-shot-bufferize" with options = {"allow-return-allocs-from-loops" = "true", "bufferize-function-boundaries" = "true"} to %arg0 : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
