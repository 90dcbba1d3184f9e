// Functions that are defined where a model might easily say that they are not.

memref.global "private" @table : memref<8xf32> = dense<0.0>
func.func private @external(f32) -> f32

func.func @uninitialized(%v: i32) -> (i32, i32, i32, i32, i32) {
  %stack = memref.alloca() : memref<i32>
  %heap = memref.alloc() : memref<i32>
  %empty = tensor.empty() : tensor<i32>
  %fresh = bufferization.alloc_tensor() : tensor<i32>
  %a = memref.load %stack[] : memref<i32>
  %b = memref.load %heap[] : memref<i32>
  %c = tensor.extract %empty[] : tensor<i32>
  %d = tensor.extract %fresh[] : tensor<i32>
  %e = llvm.mlir.undef : i32
  return %a, %b, %c, %d, %e : i32, i32, i32, i32, i32
}

func.func @lanes(%a: memref<?xi32>, %b: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n step 4 {
    %v = vector.load %a[%i] : memref<?xi32>, vector<4xi32>
    vector.store %v, %b[%i] : memref<?xi32>, vector<4xi32>
    %w = affine.vector_load %b[%i] : memref<?xi32>, vector<2xi32>
    affine.vector_store %w, %a[%i] : memref<?xi32>, vector<2xi32>
  }
  return
}

func.func @calls_in_parallel(%a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %g = memref.get_global @table : memref<8xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %x = memref.load %a[%i] : memref<?xf32>
    %y = func.call @external(%x) : (f32) -> f32
    memref.store %y, %g[%i] : memref<8xf32>
  }
  return
}

func.func @either_shape(%c: i1, %a: tensor<?xf32>) -> tensor<?xf32> {
  %r = arith.select %c, %a, %a : tensor<?xf32>
  return %r : tensor<?xf32>
}
