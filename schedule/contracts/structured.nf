// The transform ops on linalg and tensors.
version 1

// Tiling and fusion.

contract op transform.structured.tile_using_for {
  summary "Tiles into sequential loops"
  consumes 0
  returns target, scf.for around 0
  preserves generic, bufferized
  introduces scf.for, arith.constant
  may introduce affine.min, affine.max, affine.apply, arith.*, memref.subview, memref.dim, tensor.*, scf.*, vector.vscale
}

contract op transform.structured.tile_using_forall {
  summary "Tiles into one parallel loop"
  consumes 0
  returns target, scf.forall around 0
  preserves generic, bufferized
  introduces scf.forall
  may introduce affine.min, affine.max, affine.apply, arith.*, memref.subview, memref.dim, tensor.*, scf.*
}

contract op transform.structured.gpu.map_copy_to_threads {
  summary "Tiles a copy over the threads of a block"
  consumes 0
  returns any, any
  introduces scf.forall
  may introduce affine.*, arith.*, memref.*, tensor.*, scf.*
}

contract op transform.structured.scalarize {
  summary "Tiles each dynamic dimension by 1"
  consumes 0
  returns target
  preserves generic, bufferized
  may introduce scf.*, affine.*, arith.*, memref.subview, memref.dim, tensor.*
}

contract op transform.structured.split {
  summary "Splits an op in two along one dimension"
  consumes 0
  returns target
  preserves generic, bufferized
  may introduce affine.*, arith.*, memref.subview, memref.dim, tensor.*
}

contract op transform.structured.fuse {
  summary "Tiles an op, and fuses its producers into the loops"
  prefers folded in function
  changes function
  consumes 0
  returns target, any around 0
  preserves generic, bufferized
  may introduce scf.*, affine.*, arith.*, tensor.*
}

contract op transform.structured.fuse_into_containing_op {
  summary "Computes a producer tile by tile inside a loop that uses it"
  prefers folded of operand 1 in function
  changes function
  consumes 0
  returns any inside 1, any inside 1
  preserves generic, bufferized
  may introduce affine.*, arith.*, tensor.*, scf.*
}

// Reductions.

contract op transform.structured.split_reduction {
  summary "Splits a reduction into partial results and their sum"
  condition "split_factor >= 2" else "a reduction cannot be split into fewer than two parts"
  consumes 0
  returns any, linalg.fill, linalg.generic, linalg.generic
  introduces linalg.fill, linalg.generic
  may introduce tensor.*, arith.*, bufferization.alloc_tensor
}

contract op transform.structured.tile_reduction_using_for {
  summary "Tiles a reduction into a loop that keeps a partial result for each lane"
  consumes 0
  returns any, any, any, scf.for around 1
  introduces scf.for, linalg.fill, linalg.reduce
  may introduce linalg.generic, tensor.*, affine.*, arith.*, scf.*
}

contract op transform.structured.tile_reduction_using_forall {
  summary "Tiles a reduction into a parallel loop that keeps a partial result for each thread"
  consumes 0
  returns any, any, any, scf.forall around 1
  introduces scf.forall, linalg.fill, linalg.reduce
  may introduce linalg.generic, tensor.*, affine.*, arith.*, scf.*
}

// Padding, packing and promotion.

contract op transform.structured.pad {
  summary "Pads the operands to a static size"
  prefers static-tiles, folded in function
  consumes 0
  returns target, any, any
  may introduce tensor.*, affine.*, arith.*, linalg.copy, bufferization.*
}

contract op transform.structured.pad_tiling_interface {
  summary "Pads the iteration space"
  prefers static-tiles, folded in function
  consumes 0
  returns target, any
  preserves generic
  may introduce tensor.*, affine.*, arith.*, ub.poison
}

contract op transform.structured.hoist_pad, transform.structured.hoist_pad.build_packing_loop_nest {
  summary "Packs the padded tiles ahead of the loops that use them"
  prefers static-tiles, folded in function
  changes nest
  may introduce scf.*, tensor.*, affine.*, arith.*, linalg.transpose
}

contract op transform.structured.pack {
  summary "Gives the operands a tiled layout"
  consumes 0
  returns linalg.generic
  removes linalg.* except linalg.yield, linalg.index
  introduces linalg.generic, linalg.pack, linalg.unpack
  may introduce tensor.*, affine.*, arith.*
}

contract op transform.structured.pack_greedily {
  summary "Packs the matmul that it finds in an op"
  consumes 0
  returns any
  may introduce linalg.generic, linalg.pack, linalg.unpack, tensor.*, affine.*, arith.*
}

contract op transform.structured.pack_transpose {
  summary "Permutes the layout of one packed operand"
  changes function
  consumes 0, 1
  returns linalg.generic, linalg.pack, any
  may introduce linalg.generic, linalg.pack, linalg.unpack, tensor.*, affine.*, arith.*
}

contract op transform.structured.lower_pack {
  summary "Rewrites a pack as pad, expand_shape and transpose"
  consumes 0
  removes linalg.pack
  may introduce linalg.transpose, tensor.*, affine.*, arith.*
}

contract op transform.structured.lower_unpack {
  summary "Rewrites an unpack as transpose, collapse_shape and extract_slice"
  consumes 0
  removes linalg.unpack
  may introduce linalg.transpose, linalg.copy, tensor.*, affine.*, arith.*
}

contract op transform.structured.promote {
  summary "Copies the subviews that an op uses into buffers of their own"
  prefers static-tiles, folded in function
  consumes 0
  returns target
  preserves bufferized
  introduces memref.subview
  may introduce memref.*, linalg.copy, linalg.fill, arith.*, affine.*, gpu.barrier
}

contract op transform.structured.promote_tensor {
  summary "Gives a tensor an allocation of its own"
  changes function
  introduces bufferization.alloc_tensor
  may introduce bufferization.*, tensor.dim, arith.constant
}

// Other spellings of one op.

contract op transform.structured.generalize {
  summary "Rewrites a named op as linalg.generic"
  consumes 0
  returns linalg.generic
  establishes generic of result 0
  // Not static-tiles: a generic op can do without a cast that a named one needs.
  preserves bufferized, perfect-nest, forall-nest, unit-dim-free, view-free
  removes linalg.* except linalg.yield, linalg.index
  introduces linalg.generic
}

contract op transform.structured.specialize {
  summary "Rewrites linalg.generic as a named op"
  consumes 0
  returns any
  preserves bufferized, perfect-nest, forall-nest, unit-dim-free, static-tiles, view-free
  may introduce linalg.*
}

contract op transform.structured.interchange {
  summary "Permutes the iterators of a linalg.generic"
  requires generic
  consumes 0
  returns linalg.generic
  preserves generic, bufferized, unit-dim-free, static-tiles, perfect-nest, forall-nest, view-free
  may introduce affine.apply, linalg.index
}

contract op transform.structured.decompose {
  summary "Drops a convolution's window dimension of size 1"
  prefers static-tiles, folded in function
  consumes 0
  returns any
  may introduce linalg.*, tensor.*, arith.constant
}

contract op transform.structured.decompose_interface, transform.structured.convert_conv2d_to_img2col,
    transform.structured.transpose_conv2d, transform.structured.transpose_matmul,
    transform.structured.winograd_conv2d, transform.structured.decompose_winograd_op,
    transform.structured.flatten_elementwise {
  summary "Rewrites one op as several simpler ones"
  consumes 0
  may introduce linalg.*, tensor.*, memref.*, arith.*, math.*, affine.*, scf.*
}

contract op transform.structured.rewrite_in_destination_passing_style, transform.structured.insert_slice_to_copy {
  summary "Rewrites a tensor op as a linalg op that writes a destination"
  consumes 0
  may introduce linalg.copy, linalg.fill, linalg.generic, linalg.index, tensor.*, bufferization.*, affine.*, arith.*
}

contract op transform.structured.linalg_copy_to_memref {
  summary "Rewrites linalg.copy as memref.copy"
  consumes 0
  returns memref.copy
  preserves bufferized
  removes linalg.copy
  introduces memref.copy
}

contract op transform.structured.convert_to_loops {
  summary "Lowers an op on buffers to scf.for loops"
  consumes 0
  returns scf.for
  preserves bufferized
  removes linalg.*
  introduces scf.for, memref.load, memref.store, arith.constant
  may introduce affine.apply, memref.dim, arith.*
}

contract op transform.tensor.make_loop_independent, transform.memref.make_loop_independent {
  summary "Gives an allocation a size that does not depend on the loops around it"
  consumes 0
  may introduce tensor.*, memref.*, affine.*, arith.*, builtin.unrealized_conversion_cast
}

// Vectorization.

contract op transform.structured.vectorize {
  summary "Rewrites an op on vectors of its whole size, or of given sizes under a mask"
  prefers static-tiles, folded in function
  condition "vector_sizes >= tile" else "a vector that is smaller than the tile drops elements"
  consumes 0
  preserves bufferized, loops, generic
  removes linalg.*, tensor.pad
  introduces vector.transfer_read, vector.transfer_write, arith.constant
  may introduce vector.*, ub.poison, arith.*, tensor.*, memref.dim, affine.*
}

contract op transform.structured.vectorize_children_and_apply_patterns {
  summary "Vectorizes each op of static size in a function, and cleans up"
  works on linalg.*
  prefers static-tiles, folded in function
  consumes 0
  returns target
  preserves bufferized, loops
  // It leaves the ops that it cannot vectorize.
  removes linalg.* except linalg.*
  introduces vector.transfer_read, vector.transfer_write, arith.constant
  may introduce vector.*, ub.poison, arith.*, tensor.*, affine.*
}

contract op transform.structured.hoist_redundant_vector_transfers {
  summary "Keeps a vector that a loop reads and writes back in a register"
  works on vector.transfer_read, vector.transfer_write
  prefers folded, view-free, hoisted
  consumes 0
  returns target
  preserves bufferized, loops, generic, view-free
}

contract op transform.structured.hoist_redundant_vector_broadcasts {
  summary "Hoists a matching extract and broadcast out of a loop"
  prefers folded, hoisted
  consumes 0
  returns target
  preserves bufferized, loops, generic, view-free
}
