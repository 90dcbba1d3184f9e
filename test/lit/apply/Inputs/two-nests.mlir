func.func @two(%n: index, %c: memref<f32>, %A: memref<?x?xf32>, %B: memref<?x?xf32>) {
  affine.for %i = 0 to %n {
    %v = affine.load %c[] : memref<f32>
    affine.for %j = 0 to %n {
      affine.store %v, %A[%j, %i] : memref<?x?xf32>
    }
  }
  affine.for %i = 0 to %n {
    %v = affine.load %c[] : memref<f32>
    affine.for %j = 0 to %n {
      affine.store %v, %B[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
