func.func @relax(%steps: index, %a: memref<?xf32>, %b: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      %left = affine.load %a[%i - 1] : memref<?xf32>
      %right = affine.load %a[%i + 1] : memref<?xf32>
      %step = arith.subf %left, %right : f32
      affine.store %step, %b[%i] : memref<?xf32>
    }
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      %old = affine.load %a[%i] : memref<?xf32>
      %step = affine.load %b[%i] : memref<?xf32>
      %new = arith.addf %old, %step : f32
      affine.store %new, %a[%i] : memref<?xf32>
    }
  }
  return
}
