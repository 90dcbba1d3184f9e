func.func @test(%arg0: memref<9xf32>, %arg1: f32, %arg2: index, %arg3: f32) {
    %0 = arith.subf %arg3, %arg1 : f32
    affine.store %0, %arg0[2] : memref<9xf32>
    affine.for %arg4 = 2 to 10 step 3 {
      affine.for %arg5 = 3 to %arg2 {
        affine.store %arg1, %arg0[(%arg4 + 1) mod 9] : memref<9xf32>
      }
    }
    return
}
