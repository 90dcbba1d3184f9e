func.func @sum(%A: memref<?xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %A, %c0 : memref<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %start) -> f32 {
    %a = memref.load %A[%i] : memref<?xf32>
    %S = arith.addf %s, %a : f32
    scf.yield %S : f32
  }
  return %r : f32
}
