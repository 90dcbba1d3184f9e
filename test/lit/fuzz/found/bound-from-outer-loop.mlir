// RUN: nform fuzz --form folded --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":137802151245366,"sizes":[[7,null,null],[3,null,null],[0,null,null],[-3,null,null]],"version":1}
#map = affine_map<(d0) -> (0, d0)>
#map1 = affine_map<(d0) -> (d0)>
module {
  func.func @test(%arg0: index, %arg1: memref<2xf64>, %arg2: memref<2x1x1xf64, strided<[8, ?, 1], offset: 16>>) {
    affine.for %arg3 = 0 to %arg0 {
      affine.for %arg4 = 0 to %arg0 {
        affine.for %arg5 = max #map(%arg3) to #map1(%arg4) step 3 {
          linalg.broadcast ins(%arg1 : memref<2xf64>) outs(%arg2 : memref<2x1x1xf64, strided<[8, ?, 1], offset: 16>>) dimensions = [1, 2] 
        }
      }
    }
    return
  }
}
