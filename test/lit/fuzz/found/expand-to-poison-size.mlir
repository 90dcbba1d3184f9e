// RUN: nform fuzz --form perfect-nest --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":210081497310963,"sizes":[[5,null,7],[8,null,3],[2,null,2],[-3,null,0]],"version":1}
#map = affine_map<()[s0] -> (1, s0)>
module {
  func.func @test(%arg0: index, %arg1: f32, %arg2: index) {
    %c1 = arith.constant 1 : index
    %0 = affine.for %arg3 = 0 to min #map()[%arg2] iter_args(%arg4 = %arg1) -> (f32) {
      %alloca = memref.alloca() : memref<index>
      %1 = memref.load %alloca[] : memref<index>
      %2 = scf.for %arg5 = %arg0 to %1 step %c1 iter_args(%arg6 = %arg1) -> (f32) {
        %3 = affine.for %arg7 = 0 to %arg0 iter_args(%arg8 = %arg1) -> (f32) {
          affine.yield %arg1 : f32
        }
        scf.yield %3 : f32
      }
      affine.yield %2 : f32
    }
    return
  }
}
