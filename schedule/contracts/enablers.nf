// The steps that only tidy up. None promises a form: upstream's patterns stop
// where they stop.
version 1

contract op transform.apply_patterns.canonicalization {
  summary "Folds, and applies each op's canonicalization patterns"
  enables folded, static-tiles
  preserves bufferized, loops, llvm
  may introduce arith.constant
}

contract pass canonicalize {
  summary "Folds, and applies each op's canonicalization patterns"
  enables folded, static-tiles
  preserves bufferized, loops, llvm
  may introduce arith.constant
}

contract op transform.apply_patterns.linalg.tiling_canonicalization,
    transform.apply_patterns.scf.for_loop_canonicalization {
  summary "Simplifies the bounds and sizes that tiling leaves"
  enables folded, static-tiles
  preserves bufferized, loops, llvm
  may introduce arith.constant
}

contract pass scf-for-loop-canonicalization {
  summary "Simplifies the bounds and sizes that tiling leaves"
  enables folded, static-tiles
  preserves bufferized, loops, llvm
  may introduce arith.constant
}

contract op transform.apply_cse, transform.apply_dce {
  summary "Erases repeated or dead ops"
  enables folded
  preserves bufferized, loops, llvm, generic, unit-dim-free, static-tiles, view-free, zero-based
}

// A constant condition may leave a view where a choice of views was.
contract pass sccp {
  summary "Propagates constants"
  enables folded
  preserves bufferized, loops, llvm, generic
}

contract pass cse, symbol-dce {
  summary "Erases repeated or dead ops"
  enables folded
  preserves bufferized, loops, llvm, generic, view-free
}

contract pass remove-dead-values {
  summary "Erases dead values, and applies canonicalization patterns"
  enables folded
  preserves bufferized, loops, llvm
}

contract op transform.apply_licm {
  summary "Hoists invariant ops out of a loop"
  enables hoisted, perfect-nest
  changes nest
  preserves bufferized, loops, llvm, generic, unit-dim-free, static-tiles, view-free, zero-based
}

contract pass loop-invariant-code-motion, affine-loop-invariant-code-motion {
  summary "Hoists invariant ops out of loops"
  enables hoisted, perfect-nest
  preserves bufferized, loops, llvm, generic, unit-dim-free, static-tiles, view-free, zero-based
}

contract op transform.loop.hoist_loop_invariant_subsets {
  summary "Carries a slice that each trip extracts and inserts as a value"
  works on vector.transfer_read, vector.transfer_write
  prefers folded, hoisted in function
  enables in-registers
  changes nest
  preserves bufferized, loops, generic, unit-dim-free
}

contract pass loop-invariant-subset-hoisting {
  summary "Carries a slice that each trip extracts and inserts as a value"
  works on vector.transfer_read, vector.transfer_write
  prefers folded, hoisted
  enables in-registers
  preserves bufferized, loops, generic, unit-dim-free
}

contract pass affine-scalrep, mem2reg, sroa {
  summary "Forwards stored values to loads"
  enables in-registers
  preserves bufferized, loops, generic
  may introduce ub.poison, arith.constant, memref.alloca
}

contract op transform.apply_patterns.memref.fold_memref_alias_ops {
  summary "Makes loads and stores name the buffer under a view"
  enables view-free
  preserves bufferized, loops, generic
  may introduce affine.apply, affine.linearize_index, affine.delinearize_index, arith.constant
}

contract pass fold-memref-alias-ops, affine-fold-memref-alias-ops {
  summary "Makes loads and stores name the buffer under a view"
  enables view-free
  preserves bufferized, loops, generic
  may introduce affine.apply, affine.linearize_index, affine.delinearize_index, arith.constant
}

contract op transform.apply_patterns.tensor.fold_tensor_subset_ops,
    transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers,
    transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice,
    transform.apply_patterns.tensor.drop_redundant_insert_slice_rank_expansion {
  summary "Makes slices and transfers name the tensor under a slice"
  enables view-free
  preserves bufferized, loops, generic
  may introduce affine.apply, arith.constant
}

contract pass fold-tensor-subset-ops {
  summary "Makes slices and transfers name the tensor under a slice"
  enables view-free
  preserves bufferized, loops, generic
  may introduce affine.apply, arith.constant
}

contract op transform.apply_patterns.tensor.fold_tensor_empty,
    transform.apply_patterns.tensor.reassociative_reshape_folding,
    transform.apply_patterns.tensor.rewrite_as_constant,
    transform.apply_patterns.memref.resolve_ranked_shaped_type_result_dims,
    transform.apply_patterns.linalg.erase_unnecessary_inputs,
    transform.apply_patterns.linalg.fold_pack_unpack_into_empty {
  summary "Folds shapes and unused operands"
  enables folded
  preserves bufferized, loops, generic
  may introduce tensor.*, affine.apply, arith.constant
}

contract pass resolve-ranked-shaped-type-result-dims, resolve-shaped-type-result-dims, reify-result-shapes {
  summary "Works out the sizes of results from those of operands"
  enables folded, static-tiles
  preserves bufferized, loops, generic
  may introduce tensor.*, affine.apply, arith.constant
}

contract op transform.apply_patterns.linalg.fold_unit_extent_dims_via_reshapes,
    transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices {
  summary "Drops the unit dimensions of generic ops"
  prefers generic
  enables unit-dim-free
  preserves bufferized, loops, generic
  may introduce tensor.*, memref.collapse_shape, memref.subview, arith.constant
}

contract pass linalg-fold-unit-extent-dims {
  summary "Drops the unit dimensions of generic ops"
  prefers generic
  enables unit-dim-free
  preserves bufferized, loops, generic
  may introduce tensor.*, memref.collapse_shape, memref.subview, arith.constant
}

contract pass linalg-generalize-named-ops {
  summary "Rewrites named ops as linalg.generic"
  enables generic
  preserves bufferized, loops
  may introduce linalg.generic
}

contract pass linalg-fuse-elementwise-ops {
  summary "Fuses elementwise generic ops into their users"
  works on linalg.*
  prefers generic
  enables fused
  preserves bufferized, loops, generic
  may introduce linalg.generic, tensor.*, affine.apply, arith.constant
}

contract op transform.bufferization.buffer_loop_hoisting {
  summary "Hoists allocations out of loops"
  enables allocs-hoisted
  preserves bufferized, loops, generic, view-free
}

contract pass buffer-hoisting, buffer-loop-hoisting {
  summary "Hoists allocations out of loops and branches"
  enables allocs-hoisted
  preserves bufferized, loops, generic, view-free
}

contract op transform.annotate {
  summary "Sets an attribute"
  preserves all
}

contract pass strip-debuginfo, print-ir, print-op-stats, llvm-request-c-wrappers, nvvm-attach-target,
    llvm-legalize-for-export, set-llvm-module-datalayout {
  summary "Changes attributes or locations at most"
  preserves all
}

contract pass inline {
  summary "Inlines calls, and canonicalizes"
  preserves bufferized, loops, llvm, generic
  may introduce arith.constant
}
