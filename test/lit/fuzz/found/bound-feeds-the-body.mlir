// RUN: nform fuzz --form perfect-nest --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":71849514213657,"sizes":[[4,null,[9,10,8],[5],null,null,1],[2,null,[6,10,5],[10],null,null,2],[1,null,[0,0,0],[1],null,null,3],[1,null,[5,10,4],[2],null,null,0]],"version":1}
module {
  func.func @test(%arg0: index, %arg1: i32, %arg2: memref<?x?x?xi1>, %arg3: memref<?xi32>, %arg4: memref<i32>, %arg5: i32, %arg6: index) {
    scf.for %arg7 = %arg5 to %arg1 step %arg1  : i32 {
      %0 = arith.index_cast %arg7 : i32 to index
      scf.for %arg8 = %arg6 to %arg0 step %arg0 {
        memref.store %arg1, %arg4[] : memref<i32>
        scf.for %arg9 = %arg6 to %0 step %arg0 {
          %1 = memref.load %arg2[%0, %arg8, %arg9] : memref<?x?x?xi1>
          scf.if %1 {
            %2 = memref.load %arg4[] : memref<i32>
            memref.store %2, %arg3[%arg6] : memref<?xi32>
          }
        }
      }
    }
    return
  }
}
