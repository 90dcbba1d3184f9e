// Both sweeps fused, skewed by twice the time, and tiled by 2 x 3.
func.func @relax(%steps: index, %a: memref<?xf32>, %b: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  affine.for %tt = 0 to %steps step 2 {
    affine.for %ss = 0 to affine_map<(tt)[n] -> (tt * 2 + n + 2)>(%tt)[%n] step 3 {
      affine.for %t = affine_map<(tt) -> (tt)>(%tt) to min affine_map<(tt)[steps] -> (tt + 2, steps)>(%tt)[%steps] {
        affine.for %s = affine_map<(ss) -> (ss)>(%ss) to affine_map<(ss) -> (ss + 3)>(%ss) {
          %i = affine.apply affine_map<(s, t) -> (s - t * 2)>(%s, %t)
          affine.if affine_set<(i)[n] : (i - 1 >= 0, n - i - 2 >= 0)>(%i)[%n] {
            %left = affine.load %a[%i - 1] : memref<?xf32>
            %right = affine.load %a[%i + 1] : memref<?xf32>
            %step = arith.subf %left, %right : f32
            affine.store %step, %b[%i] : memref<?xf32>
          }
          affine.if affine_set<(i)[n] : (i - 2 >= 0, n - i - 1 >= 0)>(%i)[%n] {
            %old = affine.load %a[%i - 1] : memref<?xf32>
            %step = affine.load %b[%i - 1] : memref<?xf32>
            %new = arith.addf %step, %old : f32
            affine.store %new, %a[%i - 1] : memref<?xf32>
          }
        }
      }
    }
  }
  return
}
