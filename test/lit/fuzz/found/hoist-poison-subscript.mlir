// RUN: nform fuzz --form hoisted --replay %s
// The subscript is in bounds, but poison where the loop has no trips.
func.func @test(%table: memref<10xi32>, %out: memref<?xi32>, %n: index, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %cell = memref.alloca() : memref<i8>
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %cell[] : memref<i8>
  }
  %byte = memref.load %cell[] : memref<i8>
  %wide = arith.index_castui %byte : i8 to index
  %at = arith.remui %wide, %c10 : index
  scf.for %i = %c0 to %n step %c1 {
    %entry = memref.load %table[%at] : memref<10xi32>
    memref.store %entry, %out[%i] : memref<?xi32>
  }
  return
}
