// RUN: nform fuzz --form bufferized --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":107423125988214,"sizes":[[null,6],[null,2],[null,0],[null,0]],"version":1}
#map = affine_map<() -> ()>
module {
  func.func @test(%arg0: tensor<i64>, %arg1: index) -> tensor<i64> {
    %0 = scf.index_switch %arg1 -> tensor<i64> 
    case 2 {
      scf.yield %arg0 : tensor<i64>
    }
    default {
      %cst = arith.constant dense<8> : tensor<i64>
      scf.yield %cst : tensor<i64>
    }
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = []} ins(%arg0 : tensor<i64>) outs(%0 : tensor<i64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<i64>
    return %1 : tensor<i64>
  }
}
