// RUN: nform fuzz --form perfect-nest --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":165892381971301,"sizes":[[6,[12],null,null,null,null,null,null,null,null,null,1,1,1],[2,[12],null,null,null,null,null,null,null,null,null,2,2,2],[1,[12],null,null,null,null,null,null,null,null,null,3,3,3],[-1,[12],null,null,null,null,null,null,null,null,null,0,0,0]],"version":1}
#map = affine_map<()[s0] -> (-2, s0)>
module {
  func.func @test(%arg0: index, %arg1: memref<?xf32>, %arg2: f32, %arg3: f32, %arg4: i1, %arg5: f32, %arg6: i1, %arg7: memref<2xf32>, %arg8: f32, %arg9: f32, %arg10: i8, %arg11: index, %arg12: index, %arg13: index) {
    scf.for %arg14 = %arg0 to %arg12 step %arg0 {
    }
    %0 = affine.max #map()[%arg0]
    %1 = arith.index_cast %0 : index to i8
    scf.for %arg14 = %1 to %arg10 step %arg10  : i8 {
      %2 = scf.for %arg15 = %arg0 to %arg12 step %arg0 iter_args(%arg16 = %arg2) -> (f32) {
        scf.yield %arg16 : f32
      }
      %3 = scf.for %arg15 = %arg13 to %arg12 step %arg0 iter_args(%arg16 = %2) -> (f32) {
        scf.yield %arg2 : f32
      }
      memref.store %3, %arg7[%arg11] : memref<2xf32>
    }
    return
  }
}
