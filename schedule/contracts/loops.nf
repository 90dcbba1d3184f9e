// The transform ops and passes on loops, and GPU mapping.
version 1

contract op transform.loop.unroll {
  summary "Unrolls a loop"
  condition "factor >= 1" else "a loop cannot be unrolled by less than 1"
  consumes 0
  preserves bufferized, loops, generic
  may introduce arith.*, affine.apply
}

contract op transform.loop.unroll_and_jam {
  summary "Unrolls a loop, and fuses the copies of the loops in it"
  prefers folded in function
  requires perfect-nest
  condition "factor >= 1" else "a loop cannot be unrolled by less than 1"
  consumes 0
  preserves bufferized, loops, generic
  may introduce arith.*, affine.apply
}

contract op transform.loop.coalesce {
  summary "Merges a perfect nest into one loop"
  requires perfect-nest
  consumes 0
  returns target
  preserves bufferized, loops, generic
  may introduce affine.delinearize_index, affine.apply, arith.*
}

contract op transform.loop.peel {
  summary "Splits the partial last trip, or the first, off a loop"
  consumes 0
  returns scf.for, scf.for
  preserves bufferized, loops, generic
  may introduce affine.apply, affine.min, arith.constant
}

contract op transform.loop.pipeline {
  summary "Overlaps the reads of later trips with the work of earlier ones"
  prefers folded in function
  condition "iteration_interval >= 1" else "trips cannot start less than a cycle apart"
  consumes 0
  returns scf.for
  preserves bufferized, loops, generic
  may introduce arith.*, scf.if
}

contract op transform.loop.fuse_sibling {
  summary "Fuses two loops that have the same bounds"
  prefers folded in function
  changes nest
  consumes 0, 1
  returns target
  preserves bufferized, loops, generic, view-free
}

contract op transform.loop.promote_if_one_iteration {
  summary "Replaces a loop of one trip by its body"
  prefers folded in function
  consumes 0
  preserves bufferized, loops, generic
  may introduce arith.constant, affine.apply, tensor.insert_slice
}

contract op transform.loop.forall_to_for, transform.loop.parallel_for_to_nested_fors {
  summary "Rewrites a parallel loop as sequential ones"
  consumes 0
  returns scf.for
  preserves bufferized, loops, generic, view-free
  removes scf.forall, scf.parallel except scf.forall, scf.parallel
  introduces scf.for, arith.constant
}

contract op transform.loop.forall_to_parallel {
  summary "Rewrites scf.forall as scf.parallel"
  consumes 0
  returns scf.parallel
  preserves bufferized, loops, generic, view-free
  introduces scf.parallel, arith.constant
}

contract op transform.loop.outline {
  summary "Moves a loop into a function of its own"
  changes function
  consumes 0
  returns func.func, func.call
  preserves bufferized, loops, generic
  introduces func.func, func.call, scf.execute_region
}

contract op transform.scf.take_assumed_branch {
  summary "Replaces an scf.if by one of its branches"
  preserves bufferized, loops, generic
}

contract op transform.affine.simplify_bounded_affine_ops, transform.affine.simplify_min_max_affine_ops {
  summary "Simplifies affine.min and affine.max under known bounds"
  consumes 0
  preserves bufferized, loops, generic
  may introduce affine.apply, arith.constant
}

contract op transform.gpu.map_forall_to_blocks {
  summary "Runs the trips of the outermost scf.forall on the blocks of a grid"
  prefers folded, copy-free, folded in function
  returns gpu.launch
  preserves bufferized, loops, generic
  introduces gpu.launch, gpu.block_id
  may introduce gpu.*, affine.*, arith.*, scf.if
}

contract op transform.gpu.map_nested_forall_to_threads {
  summary "Runs the trips of each scf.forall in a launch on the threads of a block"
  condition "block_dims >= 1" else "a block needs a thread in each dimension"
  condition "block_dims <= 1024" else "a block has at most 1024 threads"
  consumes 0
  returns gpu.launch
  preserves bufferized, loops, generic
  introduces gpu.thread_id
  may introduce gpu.*, affine.*, arith.*, scf.if
}

contract pass affine-loop-tile {
  summary "Tiles perfect affine nests"
  prefers perfect-nest
  preserves bufferized, loops, generic, view-free, affine
  may introduce affine.*
}

contract pass affine-loop-normalize {
  summary "Makes affine loops start at 0 with step 1"
  enables zero-based
  preserves bufferized, loops, generic, affine
  may introduce affine.apply, arith.constant
}

contract pass affine-loop-coalescing {
  summary "Merges perfect nests into single loops"
  prefers perfect-nest
  preserves bufferized, loops, generic
  may introduce affine.*, arith.*
}

contract pass affine-loop-unroll, affine-loop-unroll-jam, affine-parallelize, affine-simplify-structures,
    affine-simplify-min-max, affine-raise-from-memref {
  summary "Restructures affine loops"
  preserves bufferized, loops, generic
  may introduce affine.*, arith.*
}

contract pass affine-loop-fusion, affine-data-copy-generate {
  summary "Restructures affine loops, and gives them local buffers"
  preserves bufferized, loops, generic
  may introduce affine.*, arith.*, memref.alloc, memref.dealloc
}

contract pass affine-super-vectorize {
  summary "Vectorizes affine loops"
  preserves bufferized, loops, generic, view-free
  introduces vector.transfer_read, vector.transfer_write, ub.poison
  may introduce vector.*, affine.*, arith.*
}

contract pass scf-for-loop-peeling, scf-for-loop-specialization, scf-for-loop-range-folding,
    scf-parallel-loop-fusion, scf-parallel-loop-specialization, scf-parallel-loop-tiling {
  summary "Restructures scf loops"
  preserves bufferized, loops, generic
  may introduce affine.apply, affine.min, arith.*, scf.if
}

contract pass gpu-map-parallel-loops {
  summary "Marks scf.parallel loops with blocks and threads"
  preserves all
}

contract pass convert-parallel-loops-to-gpu, convert-affine-for-to-gpu {
  summary "Rewrites loops as gpu.launch"
  preserves bufferized, loops, generic
  removes scf.parallel, affine.for except scf.parallel, affine.for
  introduces gpu.launch
  may introduce gpu.*, affine.apply, arith.*, scf.*
}
