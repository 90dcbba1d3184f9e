// values[i, :] = the largest elements of x[i, :], in falling order; indices[i, :] = their columns.
// Of equal elements the first wins. NaN and -inf are never chosen; a place left over has index -1.
func.func @top_k(%x: memref<?x?xf32>, %values: memref<?x4xf32>, %indices: memref<?x4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %lowest = arith.constant 0xFF800000 : f32
  %none = arith.constant -1 : i32
  %false = arith.constant false
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  affine.for %i = 0 to %rows {
    affine.for %k = 0 to 4 {
      affine.store %lowest, %values[%i, %k] : memref<?x4xf32>
      affine.store %none, %indices[%i, %k] : memref<?x4xi32>
    }
    affine.for %j = 0 to %columns {
      %x_ij = affine.load %x[%i, %j] : memref<?x?xf32>
      %column = arith.index_cast %j : index to i32
      // The element takes the first place that holds less, and the rest move down.
      affine.for %k = 0 to 4 iter_args(%value = %x_ij, %index = %column, %placed = %false) -> (f32, i32, i1) {
        %held = affine.load %values[%i, %k] : memref<?x4xf32>
        %held_index = affine.load %indices[%i, %k] : memref<?x4xi32>
        %larger = arith.cmpf ogt, %value, %held : f32
        %swap = arith.ori %placed, %larger : i1
        %stays = arith.select %swap, %value, %held : f32
        %stays_index = arith.select %swap, %index, %held_index : i32
        %moves = arith.select %swap, %held, %value : f32
        %moves_index = arith.select %swap, %held_index, %index : i32
        affine.store %stays, %values[%i, %k] : memref<?x4xf32>
        affine.store %stays_index, %indices[%i, %k] : memref<?x4xi32>
        affine.yield %moves, %moves_index, %swap : f32, i32, i1
      }
    }
  }
  return
}
