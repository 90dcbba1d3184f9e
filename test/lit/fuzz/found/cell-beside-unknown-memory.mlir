// RUN: nform fuzz --form forall-nest --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":95752649001424,"sizes":[[null,[8]],[null,[8]],[null,[8]],[null,[8]]],"version":1}
#map = affine_map<(d0) -> (2)>
module {
  func.func @test(%arg0: memref<6xi32>, %arg1: memref<?xi32>) {
    affine.for %arg2 = 0 to 2 {
      %0 = memref.realloc %arg0 : memref<6xi32> to memref<2xi32>
      affine.parallel (%arg3) = (0) to (8) {
        %1 = affine.load %arg1[0] : memref<?xi32>
        affine.for %arg4 = 0 to #map(%arg2) {
          affine.store %1, %arg1[0] : memref<?xi32>
        }
      }
      memref.dealloc %0 : memref<2xi32>
    }
    return
  }
}
