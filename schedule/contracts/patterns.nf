// Pattern sets on vectors, linalg, tensors and buffers. A set that lowers only
// some ops of a kind removes the kind "except" itself: lint then does not
// report it as left over, and does not count on it being gone.
version 1

contract op transform.apply_patterns.vector.lower_contraction {
  summary "Lowers vector.contract to dot products, outer products or matrix ops"
  preserves bufferized, loops, generic
  removes vector.contract except vector.contract
  may introduce vector.*, arith.*, ub.poison, llvm.intr.matrix.multiply
}

contract op transform.apply_patterns.vector.lower_outerproduct {
  summary "Lowers vector.outerproduct to broadcasts and fused multiply-adds"
  preserves bufferized, loops, generic
  removes vector.outerproduct except vector.outerproduct
  may introduce vector.fma, vector.broadcast, vector.extract, vector.insert, arith.*
}

contract op transform.apply_patterns.vector.lower_multi_reduction {
  summary "Lowers vector.multi_reduction"
  preserves bufferized, loops, generic
  removes vector.multi_reduction except vector.multi_reduction
  may introduce vector.reduction, vector.transpose, vector.shape_cast, vector.broadcast, vector.extract, vector.insert,
      arith.*, ub.poison
}

contract pass lower-vector-multi-reduction {
  summary "Lowers vector.multi_reduction"
  preserves bufferized, loops, generic
  removes vector.multi_reduction
  may introduce vector.reduction, vector.transpose, vector.shape_cast, vector.broadcast, vector.extract, vector.insert,
      arith.*, ub.poison
}

contract op transform.apply_patterns.vector.lower_masks, transform.apply_patterns.vector.lower_masked_transfers,
    transform.apply_patterns.vector.lower_create_mask, transform.apply_patterns.vector.materialize_masks {
  summary "Lowers masks"
  preserves bufferized, loops, generic
  removes vector.mask, vector.create_mask, vector.constant_mask
      except vector.mask, vector.create_mask, vector.constant_mask
  may introduce vector.*, arith.*, memref.dim
}

contract pass lower-vector-mask {
  summary "Gives transfers and gathers their masks as operands"
  preserves bufferized, loops, generic
  removes vector.mask except vector.mask
}

contract op transform.apply_patterns.vector.transfer_to_scf {
  summary "Lowers transfers of several dimensions to loops, or unrolls them"
  preserves bufferized, loops, generic
  may introduce scf.for, scf.if, affine.apply, ub.poison, memref.alloca, memref.load, memref.store, memref.dim,
      vector.*, arith.* for vector.transfer_read, vector.transfer_write
}

contract op transform.apply_patterns.vector.split_transfer_full_partial {
  summary "Splits a transfer into a fast path in bounds and a slow one"
  preserves bufferized
  may introduce scf.if, affine.apply, affine.min, memref.*, linalg.fill, vector.*, arith.*
      for vector.transfer_read, vector.transfer_write
}

contract op transform.apply_patterns.vector.lower_transfer, transform.apply_patterns.vector.lower_transpose,
    transform.apply_patterns.vector.lower_shape_cast, transform.apply_patterns.vector.lower_broadcast,
    transform.apply_patterns.vector.lower_bitcast, transform.apply_patterns.vector.lower_interleave,
    transform.apply_patterns.vector.lower_scan, transform.apply_patterns.vector.interleave_to_shuffle,
    transform.apply_patterns.vector.unroll_from_elements, transform.apply_patterns.vector.unroll_to_elements,
    transform.apply_patterns.vector.transfer_permutation_patterns,
    transform.apply_patterns.vector.cast_away_vector_leading_one_dim,
    transform.apply_patterns.vector.drop_unit_dims_with_shape_cast,
    transform.apply_patterns.vector.reduction_to_contract, transform.apply_patterns.vector.elementwise_to_vector,
    transform.apply_patterns.vector.fold_arith_extension, transform.apply_patterns.vector.rewrite_narrow_types,
    transform.apply_patterns.vector.sink_ops {
  summary "Rewrites vector ops as other vector ops"
  preserves bufferized, loops, generic
  may introduce vector.*, arith.*, ub.poison for vector.*
}

contract op transform.apply_patterns.vector.lower_gather, transform.apply_patterns.vector.sink_mem_ops,
    transform.apply_patterns.vector.rank_reducing_subview_patterns,
    transform.apply_patterns.vector.drop_inner_most_unit_dims_from_xfer_ops {
  summary "Rewrites vector accesses as simpler ones"
  preserves bufferized, loops, generic
  may introduce vector.*, arith.*, ub.poison, memref.*, tensor.extract, scf.if for vector.*
}

contract op transform.apply_patterns.linalg.decompose_pack_unpack, transform.apply_patterns.linalg.decompose_pad,
    transform.apply_patterns.tensor.decompose_concat {
  summary "Rewrites a data movement as slices, fills and transposes"
  preserves bufferized
  removes linalg.pack, linalg.unpack, tensor.pad, tensor.concat
      except linalg.pack, linalg.unpack, tensor.pad, tensor.concat
  may introduce tensor.*, linalg.fill, linalg.transpose, affine.apply, arith.*
}

contract op transform.apply_patterns.linalg.pad_vectorization {
  summary "Folds tensor.pad into the transfers that use it"
  preserves bufferized, loops, generic
  may introduce vector.transfer_read, vector.transfer_write, tensor.*, arith.* for tensor.pad
}

contract op transform.apply_patterns.linalg.fold_add_into_dest,
    transform.apply_patterns.tensor.fold_into_pack_and_unpack,
    transform.apply_patterns.tensor.bubble_up_extract_slice {
  summary "Merges an op on tensors with its neighbour"
  preserves bufferized, loops, generic
  may introduce tensor.*, linalg.pack, linalg.unpack, affine.*, arith.constant for tensor.*, linalg.*
}

contract op transform.apply_patterns.memref.expand_strided_metadata {
  summary "Spells out the offsets and strides of views"
  preserves bufferized, loops, generic
  removes memref.subview, memref.expand_shape, memref.collapse_shape
  introduces memref.reinterpret_cast, memref.extract_strided_metadata, affine.apply
  may introduce affine.min, arith.constant
}

contract op transform.apply_patterns.memref.expand_ops, transform.apply_patterns.memref.extract_address_computations {
  summary "Spells out address arithmetic"
  preserves bufferized, loops, generic
  may introduce memref.*, affine.apply, arith.* for memref.*
}

contract op transform.apply_patterns.gpu.eliminate_barriers {
  summary "Erases the barriers that order nothing"
  preserves bufferized, loops, generic
}

contract pass linalg-specialize-generic-ops, linalg-morph-ops, linalg-block-pack-matmul,
    linalg-inline-scalar-operands, linalg-fold-into-elementwise, convert-elementwise-to-linalg,
    convert-tensor-to-linalg {
  summary "Rewrites ops as other linalg ops"
  preserves bufferized
  may introduce linalg.*, tensor.*, affine.apply, arith.*
}

contract pass arith-unsigned-when-equivalent, int-range-optimizations, arith-int-range-narrowing,
    arith-emulate-unsupported-floats, math-extend-to-supported-types {
  summary "Rewrites arithmetic at other widths"
  preserves bufferized, loops, generic
  may introduce arith.*
}

contract pass math-uplift-to-fma {
  summary "Fuses the multiplies and adds that have the contract flag"
  preserves bufferized, loops, generic
  may introduce math.fma
}
