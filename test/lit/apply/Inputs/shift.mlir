func.func @shift(%N: index, %A: memref<?x?xf32>) {
  affine.for %i = 1 to %N {
    affine.for %j = 0 to affine_map<()[n] -> (n - 1)>()[%N] {
      %v = affine.load %A[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %v, %A[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
