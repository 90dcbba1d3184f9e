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

func.func @between_tensors_and_buffers(%t: tensor<?xi32>, %m: memref<?xi32>, %free: i1) -> (tensor<?xi32>, i1, index) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %buffer = bufferization.to_buffer %t read_only : tensor<?xi32> to memref<?xi32>
  %copy = memref.alloc(%n) : memref<?xi32>
  memref.copy %buffer, %copy : memref<?xi32> to memref<?xi32>
  %back = bufferization.to_tensor %copy restrict : memref<?xi32> to tensor<?xi32>
  %scratch = memref.alloc() : memref<2xi32>
  %owned = bufferization.dealloc (%scratch : memref<2xi32>) if (%free) retain (%m : memref<?xi32>)
  %rank = tensor.rank %t : tensor<?xi32>
  return %back, %owned, %rank : tensor<?xi32>, i1, index
}

func.func @masked_rows(%m: memref<2x4xindex>, %on: vector<4xi1>, %i: index) -> vector<2x4xindex> {
  %c1 = arith.constant 1 : index
  %lanes = vector.step : vector<4xindex>
  vector.maskedstore %m[%c1, %i], %on, %lanes : memref<2x4xindex>, vector<4xi1>, vector<4xindex>
  %whole = vector.type_cast %m : memref<2x4xindex> to memref<vector<2x4xindex>>
  %v = memref.load %whole[] : memref<vector<2x4xindex>>
  return %v : vector<2x4xindex>
}

func.func @to_rank_zero(%t: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %one = tensor.collapse_shape %t [] : tensor<?xi32> into tensor<i32>
  %r = tensor.expand_shape %one [] output_shape [%n] : tensor<i32> into tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @scaled(%x: f4E2M1FN, %y: f32, %scale: f8E8M0FNU) -> (f32, f4E2M1FN) {
  %wide = arith.scaling_extf %x, %scale : f4E2M1FN, f8E8M0FNU to f32
  %narrow = arith.scaling_truncf %y, %scale : f32, f8E8M0FNU to f4E2M1FN
  return %wide, %narrow : f32, f4E2M1FN
}

func.func @reversed_by_threads(%m: memref<?x4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %m, %c0 : memref<?x4xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             workgroup(%shared: memref<4xindex, #gpu.address_space<workgroup>>) {
    %block = gpu.block_id x
    %thread = gpu.thread_id x upper_bound 4
    %blocks = gpu.grid_dim x
    %threads = gpu.block_dim x upper_bound 4
    %x = memref.load %m[%block, %thread] : memref<?x4xindex>
    %count = arith.addi %blocks, %threads : index
    %sum = arith.addi %x, %count : index
    memref.store %sum, %shared[%thread] : memref<4xindex, #gpu.address_space<workgroup>>
    gpu.barrier
    %other = arith.subi %c3, %thread : index
    %y = memref.load %shared[%other] : memref<4xindex, #gpu.address_space<workgroup>>
    memref.store %y, %m[%block, %thread] : memref<?x4xindex>
    gpu.terminator
  }
  return
}
