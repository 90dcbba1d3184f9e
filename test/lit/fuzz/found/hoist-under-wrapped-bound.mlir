// RUN: nform fuzz --form perfect-nest --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":39386955989503,"sizes":[[6,2,[0,0],null,5,null,null],[9,3,[0,0],null,8,null,null],[4,1,[0,0],null,2,null,null],[1,2,[0,0],null,-1,null,null]],"version":1}
#map = affine_map<(d0)[s0, s1] -> (d0 floordiv 8 + s0 ceildiv s1)>
module {
  func.func @test(%arg0: index, %arg1: index, %arg2: memref<?x?xf32>, %arg3: memref<10x10x10xf32>, %arg4: index, %arg5: i32, %arg6: i32) {
    %c0_i32 = arith.constant 0 : i32
    scf.for %arg7 = %arg6 to %arg5 step %c0_i32  : i32 {
      %0 = arith.index_cast %arg7 : i32 to index
      %1 = affine.apply #map(%0)[%arg0, %arg1]
      %2 = arith.index_cast %1 : index to i32
      %c3_i32 = arith.constant 3 : i32
      scf.for %arg8 = %2 to %arg5 step %c3_i32  : i32 {
        scf.for %arg9 = %arg0 to %arg0 step %arg0 {
        }
        %3 = memref.load %arg3[%arg0, %arg0, %arg4] : memref<10x10x10xf32>
        memref.store %3, %arg2[%arg0, %arg0] : memref<?x?xf32>
      }
    }
    return
  }
}
