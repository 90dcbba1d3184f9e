// The contracts of the planner's own steps. lowering/Step.cpp names their bodies.
//
// In `may introduce`, `dialect.*` stands only for the ops of that dialect that no step names.
version 1

contract pass expand-packs {
  stage bufferized
  removes linalg.pack, linalg.unpack
  may introduce any.on_tensors, linalg.*, tensor.*, affine.*, arith.*, scf.*
}

contract pass elementwise-to-linalg {
  stage bufferized
  removes any.elementwise_on_tensors
  may introduce any.on_tensors, linalg.*, tensor.*, arith.*
}

contract pass bufferize {
  stage bufferized
  removes any.on_tensors, tensor.*, bufferization.*
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, memref.subview, memref.expand_shape,
      memref.collapse_shape, memref.alloc, memref.copy, linalg.*, affine.*, memref.alloca, func.*
}

contract pass expand-softmax {
  stage loops
  removes linalg.softmax
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, math.*
}

contract pass linalg-to-loops {
  stage loops
  removes linalg.*
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, affine.*, math.*, complex.*
}

contract pass expand-buffer-ops {
  stage llvm
  removes bufferization.clone, bufferization.dealloc, memref.realloc
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, memref.subview, memref.expand_shape,
      memref.collapse_shape, memref.alloc, memref.copy, func.*
}

contract pass lower-affine {
  stage llvm
  removes affine.*
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, scf.parallel, scf.reduce,
      scf.reduce.return, arith.floordivsi, vector.load, vector.store, ub.*
}

contract pass gpu-to-loops {
  stage llvm
  removes gpu.launch, gpu.terminator, gpu.barrier, gpu.thread_id, gpu.block_id, gpu.block_dim, gpu.grid_dim,
      gpu.global_id, gpu.alloc, gpu.dealloc, gpu.memcpy, gpu.wait, gpu.host_register, gpu.host_unregister
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, memref.alloc, memref.copy, scf.parallel,
      scf.reduce, memref.alloca, ub.*
  waits for affine.*
}

contract pass place-buffers {
  stage llvm
  works on memref.alloc
  may introduce memref.alloca, memref.*
  waits for affine.*
}

contract pass copies-to-loops {
  stage llvm
  works on memref.copy
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store
}

contract pass expand-transfers {
  stage llvm
  removes vector.transfer_read, vector.transfer_write
  works on vector.load, vector.store
  may introduce scf.*, arith.*, memref.*, memref.load, memref.store, vector.*, ub.*, vector.load,
      vector.store, vector.maskedload, vector.maskedstore, vector.broadcast, vector.transpose,
      vector.extract, vector.reduction
}

contract pass expand-reductions {
  stage llvm
  removes vector.contract, vector.multi_reduction, vector.outerproduct, vector.mask, vector.yield
  works on vector.reduction
  may introduce vector.*, arith.*, ub.*, vector.reduction, vector.broadcast, vector.fma, vector.from_elements,
      math.*
  waits for vector.transfer_read
}

contract pass expand-lanes {
  stage llvm
  works on vector.gather, vector.scatter, vector.maskedload, vector.maskedstore, vector.expandload,
      vector.compressstore
  may introduce scf.*, arith.*, arith.floordivsi, memref.*, memref.load, memref.store, vector.extract,
      vector.insert
  waits for vector.mask
}

contract pass unroll-vectors {
  stage llvm
  works on vector.broadcast, vector.transpose, vector.shape_cast, vector.create_mask, vector.constant_mask,
      vector.extract_strided_slice, vector.interleave, vector.insert_strided_slice, vector.deinterleave,
      vector.bitcast, vector.gather, vector.scan, vector.step, vector.fma, vector.from_elements,
      vector.to_elements, vector.print, vector.extract, vector.insert
  may introduce vector.*, arith.*, ub.*, vector.broadcast, vector.transpose, vector.shape_cast,
      vector.create_mask, vector.constant_mask, vector.extract_strided_slice, vector.interleave,
      vector.insert_strided_slice, vector.deinterleave, vector.bitcast, vector.scan,
      vector.step, vector.fma, vector.from_elements, vector.to_elements, vector.print, vector.extract,
      vector.insert, vector.shuffle, scf.*, memref.*
}

contract pass check-accesses {
  stage llvm
  works on memref.subview, memref.expand_shape, memref.collapse_shape, arith.ceildivsi, arith.ceildivui,
      arith.floordivsi, index.ceildivs, index.ceildivu, index.floordivs, memref.load, memref.store,
      memref.copy, memref.cast, vector.load, vector.store, vector.maskedload, vector.maskedstore, cf.assert,
      arith.divsi, arith.divui, arith.remsi, arith.remui
  may introduce vector.*, arith.*, ub.*, scf.*, func.*, memref.*
}

contract pass expand-views {
  stage llvm
  removes memref.subview, memref.expand_shape, memref.collapse_shape
  works on memref.extract_strided_metadata
  may introduce memref.*, arith.*
  waits for memref.copy, memref.alloc, vector.transfer_read, vector.gather
}

contract pass expand-atomics {
  stage llvm
  works on memref.atomic_rmw, memref.generic_atomic_rmw
  may introduce scf.*, arith.*, memref.*, memref.load, memref.generic_atomic_rmw, llvm.*,
      builtin.unrealized_conversion_cast
}

contract pass lower-complex {
  stage llvm
  removes complex.*
  may introduce math.acosh, math.asinh, math.atanh, math.cbrt, math.erf, math.erfc, math.expm1, math.log1p,
      math.fpowi, math.ipowi, math.clampf, math.isnormal, math.isnan, math.isinf, math.isfinite, math.*,
      arith.*, llvm.*, builtin.unrealized_conversion_cast
}

contract pass expand-arithmetic {
  stage llvm
  removes arith.ceildivsi, arith.ceildivui, arith.floordivsi, index.ceildivs, index.ceildivu, index.floordivs,
      math.acosh, math.asinh, math.atanh, math.cbrt, math.erf, math.erfc, math.expm1, math.log1p, math.fpowi,
      math.ipowi, math.clampf, math.isnormal, math.isnan, math.isinf, math.isfinite, arith.addui_extended,
      math.sincos
  works on math.absi, math.ctlz, math.cttz, arith.mulsi_extended, arith.mului_extended, arith.truncf,
      arith.sitofp, arith.uitofp, math.fma, vector.fma
  may introduce vector.*, arith.*, ub.*, math.*, func.*, scf.*
}

contract pass serialize-loops {
  stage llvm
  removes scf.forall, scf.forall.in_parallel, scf.reduce.return
  works on scf.parallel
  may introduce scf.parallel, scf.reduce, scf.*, arith.*
  waits for memref.alloc
}

contract pass parallel-to-threads {
  stage llvm
  removes scf.parallel, scf.reduce
  may introduce omp.*, llvm.*, scf.*, arith.*, memref.*, memref.alloca_scope, memref.alloca_scope.return
}

contract pass hoist-stack-slots {
  stage llvm
  removes memref.alloca_scope, memref.alloca_scope.return
  works on memref.alloca
  may introduce llvm.*
  waits for scf.parallel
}

contract pass loops-to-branches {
  stage llvm
  removes scf.*
  may introduce cf.*, arith.*
  waits for memref.alloca, memref.subview
}

contract pass convert-to-llvm {
  stage llvm
  removes arith.*, cf.*, func.*, index.*, math.*, memref.*, ub.*, vector.*, builtin.unrealized_conversion_cast
  may introduce llvm.*
}
