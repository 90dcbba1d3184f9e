module attributes {gpu.container_module} {

// Each block reverses its thread numbers through workgroup memory. The first
// `waiting` threads take the barrier.
func.func private @reverse(%waiting: index) -> memref<2x3xindex> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<2x3xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1)
             workgroup(%row : memref<3xindex, #gpu.address_space<workgroup>>) {
    %id = gpu.global_id x
    memref.store %id, %row[%tx] : memref<3xindex, #gpu.address_space<workgroup>>
    %waits = arith.cmpi slt, %tx, %waiting : index
    %mirror = arith.subi %c2, %tx : index
    scf.if %waits {
      gpu.barrier
    }
    %theirs = memref.load %row[%mirror] : memref<3xindex, #gpu.address_space<workgroup>>
    memref.store %theirs, %out[%bx, %tx] : memref<2x3xindex>
    gpu.terminator
  }
  return %out : memref<2x3xindex>
}
func.func @barrier() -> memref<2x3xindex> attributes {expect = "2x3[2 1 0 5 4 3]"} {
  %all = arith.constant 3 : index
  %r = call @reverse(%all) : (index) -> memref<2x3xindex>
  return %r : memref<2x3xindex>
}
func.func @no_barrier() -> memref<2x3xindex> attributes {expect = "undefined: race"} {
  %none = arith.constant 0 : index
  %r = call @reverse(%none) : (index) -> memref<2x3xindex>
  return %r : memref<2x3xindex>
}
func.func @divergent_barrier() attributes {expect = "undefined: not all threads"} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    scf.for %i = %tx to %c2 step %c1 {
      gpu.barrier
    }
    gpu.terminator
  }
  return
}
func.func @barrier_does_not_order_blocks() attributes {expect = "undefined: race"} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %bx, %m[%bx] : memref<2xindex>
    gpu.barrier
    %other = memref.load %m[%c1] : memref<2xindex>
    gpu.terminator
  }
  return
}

memref.global "private" @scratch : memref<index, #gpu.address_space<workgroup>> = uninitialized
func.func @workgroup_global() -> memref<2xindex> attributes {expect = "2[? ?]"} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %scratch = memref.get_global @scratch : memref<index, #gpu.address_space<workgroup>>
    %old = memref.load %scratch[] : memref<index, #gpu.address_space<workgroup>>
    memref.store %old, %out[%bx] : memref<2xindex>
    memref.store %bx, %scratch[] : memref<index, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return %out : memref<2xindex>
}

func.func @mapped_to_blocks() -> memref<2xindex> attributes {expect = "2[0 1]"} {
  %out = memref.alloc() : memref<2xindex>
  scf.forall (%block) in (2) {
    %scratch = memref.get_global @scratch : memref<index, #gpu.address_space<workgroup>>
    memref.store %block, %scratch[] : memref<index, #gpu.address_space<workgroup>>
    %own = memref.load %scratch[] : memref<index, #gpu.address_space<workgroup>>
    memref.store %own, %out[%block] : memref<2xindex>
  } {mapping = [#gpu.block<x>]}
  return %out : memref<2xindex>
}
func.func @mapped_to_threads() attributes {expect = "undefined: race"} {
  scf.forall (%block) in (2) {
    scf.forall (%thread) in (2) {
      %scratch = memref.get_global @scratch : memref<index, #gpu.address_space<workgroup>>
      memref.store %thread, %scratch[] : memref<index, #gpu.address_space<workgroup>>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}

gpu.module @kernels {
  gpu.func @sizes(%out: memref<2x3xindex>) kernel {
    %block = gpu.block_id y
    %thread = gpu.thread_id z
    %blocks = gpu.grid_dim y
    %threads = gpu.block_dim z
    %product = arith.muli %blocks, %threads : index
    memref.store %product, %out[%block, %thread] : memref<2x3xindex>
    gpu.return
  }
}
func.func @outlined() -> memref<2x3xindex> attributes {expect = "2x3[4 4 1 4 4 1]"} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %device = gpu.alloc() : memref<2x3xindex>
  gpu.memset %device, %c1 : memref<2x3xindex>, index
  gpu.launch_func @kernels::@sizes blocks in (%c1, %c2, %c1) threads in (%c1, %c1, %c2)
      args(%device : memref<2x3xindex>)
  %host = memref.alloc() : memref<2x3xindex>
  %unranked = memref.cast %host : memref<2x3xindex> to memref<*xindex>
  gpu.host_register %unranked : memref<*xindex>
  gpu.memcpy %host, %device : memref<2x3xindex>, memref<2x3xindex>
  gpu.wait
  gpu.dealloc %device : memref<2x3xindex>
  return %host : memref<2x3xindex>
}

}
