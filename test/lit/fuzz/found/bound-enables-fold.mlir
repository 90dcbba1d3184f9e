// RUN: nform fuzz --form folded --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":73721935293417,"sizes":[[4,[0,0],null],[2,[0,0],null],[2,[0,0],null],[-1,[0,0],null]],"version":1}
#map = affine_map<() -> (2, 4)>
#map1 = affine_map<(d0) -> (1, d0)>
#map2 = affine_map<(d0) -> (0)>
module {
  func.func @test(%arg0: index, %arg1: memref<?x?xf32>, %arg2: vector<1xf32>) {
    affine.for %arg3 = 0 to min #map() {
      affine.for %arg4 = max #map1(%arg3) to #map2(%arg3) {
        vector.store %arg2, %arg1[%arg0, %arg0] : memref<?x?xf32>, vector<1xf32>
      }
    }
    return
  }
}
