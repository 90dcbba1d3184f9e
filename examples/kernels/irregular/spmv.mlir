// y = A * x, where row i of A holds values[p] in column columns[p], for starts[i] <= p < ends[i].
// For CSR, `ends` is `starts` from its second element on.
func.func @spmv(%starts: memref<?xindex>, %ends: memref<?xindex>, %columns: memref<?xindex>,
                %values: memref<?xf32>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %y, %c0 : memref<?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    %start = memref.load %starts[%i] : memref<?xindex>
    %end = memref.load %ends[%i] : memref<?xindex>
    %dot = scf.for %p = %start to %end step %c1 iter_args(%sum = %zero) -> (f32) {
      %column = memref.load %columns[%p] : memref<?xindex>
      %value = memref.load %values[%p] : memref<?xf32>
      %x_j = memref.load %x[%column] : memref<?xf32>
      %product = arith.mulf %value, %x_j : f32
      %next = arith.addf %sum, %product : f32
      scf.yield %next : f32
    }
    memref.store %dot, %y[%i] : memref<?xf32>
  }
  return
}
