// What lowerings and hosts of GPUs do.
module attributes {gpu.container_module} {

func.func @atomics(%m: memref<4xi32>, %x: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %a = memref.atomic_rmw maxs %x, %m[%c1] : (i32, memref<4xi32>) -> i32
  %b = memref.generic_atomic_rmw %m[%c1] : memref<4xi32> {
  ^bb0(%old: i32):
    %new = arith.muli %old, %x : i32
    memref.atomic_yield %new : i32
  }
  return %a, %b : i32, i32
}

func.func @reshape(%m: memref<6xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %shape = memref.alloca() : memref<2xindex>
  memref.store %c2, %shape[%c0] : memref<2xindex>
  memref.store %c3, %shape[%c1] : memref<2xindex>
  %rows = memref.reshape %m(%shape) : (memref<6xi32>, memref<2xindex>) -> memref<2x3xi32>
  %address = memref.extract_aligned_pointer_as_index %m : memref<6xi32> -> index
  %r = memref.load %rows[%c1, %c2] : memref<2x3xi32>
  return %r : i32
}

func.func @casts(%t: tensor<2xi32>, %x: i64) -> (tensor<2xf32>, index) {
  %floats = tensor.bitcast %t : tensor<2xi32> to tensor<2xf32>
  %index = builtin.unrealized_conversion_cast %x : i64 to index
  return %floats, %index : tensor<2xf32>, index
}

func.func @print(%x: i32) -> i32 {
  %scale = vector.vscale
  vector.print %x : i32
  return %x : i32
}

func.func @complex(%x: f32, %y: f32) -> (f32, f32) {
  %z = complex.create %x, %y : complex<f32>
  %angle = complex.angle %z : complex<f32>
  %exp = complex.exp %z : complex<f32>
  %log = complex.log %z : complex<f32>
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  return %im, %re : f32, f32
}

func.func @ids(%m: memref<6xindex>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    memref.store %tx, %m[%i] : memref<6xindex>
    gpu.terminator
  }
  return
}

gpu.module @kernels {
  gpu.func @twice(%m: memref<2xi32>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<2xi32>
    %y = arith.addi %x, %x : i32
    memref.store %y, %m[%i] : memref<2xi32>
    gpu.return
  }
}
func.func @host(%m: memref<2xi32>, %n: memref<2xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %device = gpu.alloc() : memref<2xi32>
  gpu.memcpy %device, %m : memref<2xi32>, memref<2xi32>
  gpu.launch_func @kernels::@twice blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
      args(%device : memref<2xi32>)
  gpu.wait
  gpu.memcpy %m, %device : memref<2xi32>, memref<2xi32>
  gpu.memset %device, %x : memref<2xi32>, i32
  gpu.memcpy %n, %device : memref<2xi32>, memref<2xi32>
  gpu.dealloc %device : memref<2xi32>
  return
}

}
