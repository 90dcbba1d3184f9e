// RUN: nform fuzz --form bufferized --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":230063562767225,"sizes":[[[4,6],[5,6],5],[[3,7],[2,7],8],[[2,1],[2,1],1],[[1,1],[1,1],0]],"version":1}
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (0, d1)>
module {
  func.func @test(%arg0: tensor<?x?xi16>, %arg1: tensor<?x?xi16>, %arg2: index) -> tensor<?x?xi16> {
    %0 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel"]} ins(%arg1 : tensor<?x?xi16>) outs(%arg0 : tensor<?x?xi16>) {
    ^bb0(%in: i16, %out: i16):
      linalg.yield %in : i16
    } -> tensor<?x?xi16>
    %mapped = linalg.map ins(%arg0, %arg0 : tensor<?x?xi16>, tensor<?x?xi16>) outs(%0 : tensor<?x?xi16>)
      (%in: i16, %in_0: i16, %init: i16) {
        linalg.yield %in : i16
      }
    %1 = scf.for %arg3 = %arg2 to %arg2 step %arg2 iter_args(%arg4 = %mapped) -> (tensor<?x?xi16>) {
      scf.yield %0 : tensor<?x?xi16>
    }
    return %1 : tensor<?x?xi16>
  }
}
