// A set on which isl's `coalesce` crashes without cmake/isl.patch.
// RUN: nform verify %s --pipeline canonicalize --unknown warn 2>&1 | not grep crashed
func.func @test(%arg0: index, %arg1: memref<12xi8>, %arg2: index, %arg3: index, %arg4: i8) {
  %c3 = arith.constant 3 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  scf.for %arg5 = %c3 to %arg0 step %c2 {
    %0 = memref.load %arg1[%arg5] : memref<12xi8>
    %c0 = arith.constant 0 : index
    memref.store %0, %arg1[%c0] : memref<12xi8>
    %1 = arith.maxui %arg4, %arg4 : i8
    memref.store %1, %arg1[%arg0] : memref<12xi8>
    scf.for %arg6 = %arg2 to %arg3 step %c1 {
      memref.store %arg4, %arg1[%arg6] : memref<12xi8>
    }
  }
  return
}
