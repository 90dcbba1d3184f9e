// Bufferization, and the steps on buffers.
version 1

contract op transform.bufferization.one_shot_bufferize {
  summary "Rewrites tensors as buffers"
  prefers folded, view-free, hoisted, in-registers, copy-free, folded in function
  establishes bufferized of result 0 with bufferize_function_boundaries
  consumes 0
  returns target
  preserves bufferized, loops, llvm
  removes tensor.*, bufferization.alloc_tensor, bufferization.materialize_in_destination
  // It fails on these, unless nothing reads what they give.
  skips linalg.pack, linalg.unpack, linalg.softmax, tensor.bitcast, tensor.gather, tensor.scatter, arith.*, math.*,
      affine.*, ub.poison, scf.parallel, memref.alloca_scope, builtin.unrealized_conversion_cast on tensors
  introduces memref.subview for tensor.extract_slice, tensor.insert_slice
  may introduce memref.*, bufferization.to_tensor, bufferization.to_buffer, linalg.copy, linalg.map, linalg.index,
      affine.apply, arith.*
}

contract pass one-shot-bufferize {
  summary "Rewrites tensors as buffers"
  prefers folded, view-free, hoisted, in-registers, copy-free, folded in function
  establishes bufferized of result 0 with bufferize-function-boundaries
  preserves bufferized, loops, llvm
  removes tensor.*, bufferization.alloc_tensor, bufferization.materialize_in_destination
  // It fails on these, unless nothing reads what they give.
  skips linalg.pack, linalg.unpack, linalg.softmax, tensor.bitcast, tensor.gather, tensor.scatter, arith.*, math.*,
      affine.*, ub.poison, scf.parallel, memref.alloca_scope, builtin.unrealized_conversion_cast on tensors
  introduces memref.subview for tensor.extract_slice, tensor.insert_slice
  may introduce memref.*, bufferization.to_tensor, bufferization.to_buffer, linalg.map, linalg.index, affine.apply,
      arith.*
}

contract op transform.structured.bufferize_to_allocation {
  summary "Gives one op's result a buffer"
  may introduce memref.*, bufferization.*, linalg.copy, linalg.fill, linalg.generic, affine.apply, arith.*, tensor.dim
}

contract op transform.bufferization.eliminate_empty_tensors, transform.structured.eliminate_empty_tensors {
  summary "Computes in the slice where a result is to go"
  prefers folded
  preserves generic, bufferized, loops
  may introduce tensor.extract_slice, tensor.cast
}

contract pass eliminate-empty-tensors {
  summary "Computes in the slice where a result is to go"
  prefers folded
  preserves generic, bufferized, loops
  may introduce tensor.extract_slice, tensor.cast
}

contract op transform.bufferization.empty_tensor_to_alloc_tensor {
  summary "Rewrites tensor.empty as bufferization.alloc_tensor"
  consumes 0
  returns bufferization.alloc_tensor
  preserves generic, static-tiles, view-free
  removes tensor.empty
  introduces bufferization.alloc_tensor
}

contract pass empty-tensor-to-alloc-tensor {
  summary "Rewrites tensor.empty as bufferization.alloc_tensor"
  preserves generic, static-tiles
  removes tensor.empty
  introduces bufferization.alloc_tensor
}

contract op transform.memref.alloca_to_global {
  summary "Replaces a stack buffer by a global"
  consumes 0
  returns memref.get_global, memref.global
  preserves bufferized, loops, generic, view-free
  removes memref.alloca
  introduces memref.global, memref.get_global
}

contract op transform.memref.multibuffer {
  summary "Gives the trips of a loop buffers of their own, in turn"
  condition "factor >= 1" else "there must be at least one buffer"
  changes nest
  consumes 0
  returns memref.alloc
  preserves bufferized, loops, generic
  introduces memref.subview, affine.apply
  may introduce arith.constant
}

contract op transform.memref.erase_dead_alloc_and_stores {
  summary "Forwards vector transfers, and erases buffers that are only written"
  prefers folded
  preserves bufferized, loops, generic
}

contract op transform.apply_patterns.memref.alloc_to_alloca {
  summary "Moves small buffers to the stack"
  preserves bufferized, loops, generic
  may introduce memref.alloca
}

contract pass promote-buffers-to-stack {
  summary "Moves small buffers to the stack"
  preserves bufferized, loops, generic, view-free
  may introduce memref.alloca
}

contract pass drop-equivalent-buffer-results, buffer-results-to-out-params, optimize-allocation-liveness,
    buffer-deallocation-simplification {
  summary "Changes who owns a buffer, or for how long"
  preserves bufferized, loops, generic
  may introduce memref.copy, memref.alloc, memref.cast, arith.*
}

contract pass ownership-based-buffer-deallocation {
  summary "Frees each buffer after its last use"
  preserves bufferized, loops, generic
  introduces bufferization.dealloc
  may introduce bufferization.clone, memref.extract_strided_metadata, arith.*, scf.if
}

contract pass bufferization-lower-deallocations {
  summary "Lowers bufferization.dealloc"
  preserves bufferized, loops, generic
  removes bufferization.dealloc
  introduces memref.dealloc, scf.if
  may introduce memref.*, scf.for, arith.*, func.func, func.call
}

contract pass convert-bufferization-to-memref {
  summary "Lowers bufferization.clone and dealloc"
  preserves bufferized, loops, generic
  removes bufferization.clone, bufferization.dealloc
  may introduce memref.*, scf.if, scf.for, arith.*, func.func, func.call
}

contract pass buffer-deallocation-pipeline {
  summary "Frees each buffer after its last use, and lowers that"
  preserves bufferized, loops, generic
  removes memref.realloc, bufferization.dealloc
  may introduce memref.*, bufferization.clone, scf.if, scf.for, arith.*, func.func, func.call for *
}

contract pass expand-realloc {
  summary "Lowers memref.realloc"
  preserves bufferized, loops, generic
  removes memref.realloc
  introduces memref.alloc, memref.subview, memref.copy, scf.if
  may introduce memref.*, arith.*
}

contract pass normalize-memrefs, flatten-memref, memref-expand {
  summary "Simplifies the layouts of buffers"
  preserves bufferized, loops, generic
  may introduce memref.*, affine.apply, arith.*
}
