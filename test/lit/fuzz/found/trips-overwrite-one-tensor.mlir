// RUN: nform fuzz --form loops --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":249957667871130,"sizes":[[1,null,4,6,null,null,null],[0,null,9,8,null,null,null],[1,null,0,0,null,null,null],[0,null,0,1,null,null,null]],"version":1}
#map = affine_map<(d0, d1) -> (d1, d0)>
module {
  func.func @test(%arg0: index, %arg1: tensor<4x8xi8>, %arg2: index, %arg3: index, %arg4: tensor<2x8xi8>, %arg5: tensor<2x8xi8>, %arg6: i8) -> tensor<4x8xi8> {
    %0 = scf.for %arg7 = %arg2 to %arg3 step %arg0 iter_args(%arg8 = %arg1) -> (tensor<4x8xi8>) {
      scf.yield %arg8 : tensor<4x8xi8>
    }
    %1 = scf.forall (%arg7) = (0) to (4) step (2) shared_outs(%arg8 = %arg1) -> (tensor<4x8xi8>) {
      %2 = linalg.fill ins(%arg6 : i8) outs(%0 : tensor<4x8xi8>) -> tensor<4x8xi8>
      %extracted_slice = tensor.extract_slice %2[%arg7, 0] [2, 8] [1, 1] : tensor<4x8xi8> to tensor<2x8xi8>
      %3:2 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg4 : tensor<2x8xi8>) outs(%arg5, %extracted_slice : tensor<2x8xi8>, tensor<2x8xi8>) {
      ^bb0(%in: i8, %out: i8, %out_0: i8):
        linalg.yield %in, %in : i8, i8
      } -> (tensor<2x8xi8>, tensor<2x8xi8>)
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %3#0 into %arg8[%arg7, 0] [2, 8] [1, 1] : tensor<2x8xi8> into tensor<4x8xi8>
      }
    }
    return %1 : tensor<4x8xi8>
  }
}
