func.func @sum(%A: memref<?xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %A, %c0 : memref<?xf32>
  %r = scf.for %first = %c0 to %n step %c4 iter_args(%outer = %start) -> f32 {
    %width = affine.min affine_map<(d)[n] -> (4, n - d)>(%first)[%n]
    %tile = scf.for %j = %c0 to %width step %c1 iter_args(%s = %outer) -> f32 {
      %i = arith.addi %first, %j : index
      %a = memref.load %A[%i] : memref<?xf32>
      %T = arith.addf %s, %a : f32
      scf.yield %T : f32
    }
    scf.yield %tile : f32
  }
  return %r : f32
}
