// RUN: nform fuzz --form forall-nest --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":117866256160882,"sizes":[[null],[null],[null],[null]],"version":1}
#map = affine_map<(d0) -> (2)>
module {
  func.func @test(%arg0: memref<7x7x12xi8>) {
    affine.for %arg1 = 0 to 3 {
      %0 = affine.load %arg0[0, 0, 0] : memref<7x7x12xi8>
      affine.for %arg2 = 0 to #map(%arg1) {
        %1 = memref.generic_atomic_rmw %arg0[%arg1, %arg1, %arg2] : memref<7x7x12xi8> {
        ^bb0(%arg3: i8):
          memref.atomic_yield %0 : i8
        }
      }
    }
    return
  }
}
