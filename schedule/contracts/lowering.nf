// The conversion passes.
version 1

contract pass convert-linalg-to-loops {
  summary "Lowers linalg ops on buffers to scf.for"
  preserves bufferized, loops
  removes linalg.* except linalg.pack, linalg.unpack, linalg.softmax
  skips linalg.* on tensors
  skips linalg.index
  introduces scf.for, memref.load, memref.store, arith.constant
  may introduce affine.apply, memref.dim, arith.*
}

contract pass convert-linalg-to-affine-loops {
  summary "Lowers linalg ops on buffers to affine.for"
  preserves bufferized, loops
  removes linalg.* except linalg.pack, linalg.unpack, linalg.softmax
  skips linalg.* on tensors
  skips linalg.index
  introduces affine.for, affine.load, affine.store
  may introduce affine.apply, memref.dim, arith.*
}

contract pass convert-linalg-to-parallel-loops {
  summary "Lowers linalg ops on buffers to scf.parallel"
  preserves bufferized, loops
  removes linalg.* except linalg.pack, linalg.unpack, linalg.softmax
  skips linalg.* on tensors
  skips linalg.index
  introduces scf.parallel, memref.load, memref.store, arith.constant
  may introduce scf.for, affine.apply, memref.dim, arith.*
}

contract pass convert-vector-to-scf {
  summary "Lowers transfers of several dimensions to loops, or unrolls them"
  preserves bufferized, loops, generic
  removes vector.transfer_read, vector.transfer_write except vector.transfer_read, vector.transfer_write
  may introduce scf.for, scf.if, affine.apply, ub.poison, memref.alloca, memref.load, memref.store, memref.dim,
      vector.*, arith.* for vector.transfer_read, vector.transfer_write, vector.print
}

contract pass scf-forall-to-for {
  summary "Rewrites scf.forall as scf.for"
  preserves bufferized, loops, generic, view-free
  removes scf.forall, scf.forall.in_parallel
  introduces scf.for, arith.constant
}

contract pass scf-forall-to-parallel {
  summary "Rewrites scf.forall as scf.parallel"
  preserves bufferized, loops, generic, view-free
  removes scf.forall, scf.forall.in_parallel
  introduces scf.parallel, arith.constant
}

contract pass scf-parallel-for-to-nested-fors {
  summary "Rewrites scf.parallel as scf.for"
  preserves bufferized, loops, generic, view-free
  removes scf.parallel except scf.parallel
  introduces scf.for
}

contract pass expand-strided-metadata {
  summary "Spells out the offsets and strides of views"
  preserves bufferized, loops, generic
  removes memref.subview, memref.expand_shape, memref.collapse_shape
  introduces memref.reinterpret_cast, memref.extract_strided_metadata, affine.apply
  may introduce affine.min, arith.constant
}

contract pass lower-affine {
  summary "Lowers the affine dialect to scf, memref and arith"
  preserves bufferized, loops, generic
  removes affine.*
  introduces arith.addi, arith.constant
  introduces scf.for for affine.for
  introduces scf.if for affine.if
  introduces scf.parallel for affine.parallel
  introduces memref.load, memref.store for affine.load, affine.store
  may introduce vector.* for affine.vector_load, affine.vector_store
  may introduce arith.*
}

contract pass affine-expand-index-ops {
  summary "Lowers linearize_index and delinearize_index to arith"
  preserves bufferized, loops, generic
  removes affine.linearize_index, affine.delinearize_index
  may introduce arith.*
}

contract pass affine-expand-index-ops-as-affine {
  summary "Lowers linearize_index and delinearize_index to affine.apply"
  preserves bufferized, loops, generic
  removes affine.linearize_index, affine.delinearize_index
  introduces affine.apply
  may introduce arith.*
}

contract pass arith-expand {
  summary "Expands rounding divisions, minima and maxima"
  preserves bufferized, loops, generic
  removes arith.ceildivsi, arith.ceildivui, arith.floordivsi
  may introduce arith.* for arith.*
}

contract pass convert-scf-to-openmp {
  summary "Lowers scf.parallel to OpenMP"
  preserves bufferized, loops, generic
  removes scf.parallel, scf.reduce, scf.reduce.return
  introduces omp.parallel, omp.wsloop, omp.loop_nest, memref.alloca_scope
  may introduce omp.*, llvm.*
}

contract pass convert-scf-to-cf {
  summary "Lowers structured control flow to branches"
  preserves bufferized, loops, llvm, generic
  removes scf.*
  introduces cf.br, cf.cond_br, arith.addi, arith.cmpi
  may introduce cf.switch, arith.*
}

contract pass gpu-kernel-outlining {
  summary "Moves the body of each gpu.launch into a kernel"
  preserves bufferized, loops, generic
  removes gpu.launch, gpu.terminator
  introduces gpu.module, gpu.func, gpu.launch_func
  may introduce gpu.*
}

contract pass convert-gpu-to-nvvm {
  summary "Lowers kernels to the NVVM and LLVM dialects"
  preserves bufferized, loops, llvm
  // The host's ops stay.
  removes gpu.func, gpu.return, gpu.thread_id, gpu.block_id, gpu.block_dim, gpu.grid_dim, gpu.barrier
      except gpu.thread_id, gpu.block_id, gpu.block_dim, gpu.grid_dim, gpu.barrier
  may introduce nvvm.*, llvm.*, builtin.unrealized_conversion_cast
}

contract pass gpu-module-to-binary {
  summary "Compiles each gpu.module"
  preserves bufferized, loops, llvm
  removes gpu.module
  introduces gpu.binary
}

contract pass convert-vector-to-llvm {
  summary "Lowers vector ops to the LLVM dialect"
  preserves bufferized, loops, llvm
  // It lowers the transfers of one dimension only.
  removes vector.* except vector.multi_reduction, vector.scan, vector.transfer_read, vector.transfer_write,
      vector.mask
  // A position that is not constant must be in the last dimension.
  skips vector.extract, vector.insert on nd-vectors
  skips vector.load, vector.store, vector.maskedload, vector.maskedstore on nd-vectors
  // It lowers those whose buffer has dense rows.
  skips vector.gather, vector.scatter
  // It lowers those that sum.
  skips vector.contract
  may introduce llvm.*, arith.*, ub.poison, memref.dim, builtin.unrealized_conversion_cast
}

contract pass convert-math-to-llvm {
  summary "Lowers math ops to LLVM intrinsics"
  preserves bufferized, loops, llvm
  removes math.* except math.erf, math.erfc, math.cbrt, math.asinh, math.acosh, math.atanh, math.ipowi, math.clampf,
      math.isinf, math.isnormal
  skips math.* on nd-vectors
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-math-to-libm {
  summary "Lowers math ops to calls of the C library"
  preserves bufferized, loops
  removes math.* except math.ipowi, math.fpowi, math.clampf, math.absi, math.ctlz, math.cttz, math.ctpop,
      math.copysign, math.isnan, math.isinf, math.isfinite, math.isnormal, math.sincos
  introduces func.func, func.call
  may introduce arith.*, vector.extract, vector.insert
}

contract pass convert-math-to-funcs {
  summary "Lowers integer powers to functions"
  preserves bufferized, loops
  removes math.ipowi
  introduces func.func, func.call, cf.br, cf.cond_br
  may introduce arith.*, vector.extract, vector.insert, scf.*
}

contract pass math-expand-ops {
  summary "Expands math ops into simpler ones"
  preserves bufferized, loops, generic
  removes math.clampf, math.asinh, math.acosh, math.atanh
  may introduce math.*, arith.* for math.*
}

contract pass convert-complex-to-standard {
  summary "Expands complex arithmetic"
  preserves bufferized, loops, generic
  removes complex.* except complex.create, complex.re, complex.im, complex.constant, complex.bitcast
  may introduce arith.*, math.*, complex.create, complex.re, complex.im
}

contract pass convert-complex-to-llvm {
  summary "Lowers complex numbers to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes complex.create, complex.re, complex.im, complex.constant, complex.add, complex.sub, complex.mul,
      complex.div, complex.abs
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass finalize-memref-to-llvm {
  summary "Lowers buffers to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes memref.* except memref.subview, memref.expand_shape, memref.collapse_shape, memref.realloc
  // It leaves products, and generic updates of anything but whole bytes of an integer.
  skips memref.atomic_rmw, memref.generic_atomic_rmw
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-arith-to-llvm {
  summary "Lowers arithmetic to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes arith.*
  skips arith.addui_extended, arith.mulsi_extended, arith.mului_extended on nd-vectors
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-index-to-llvm {
  summary "Lowers the index dialect to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes index.*
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-ub-to-llvm {
  summary "Lowers poison to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes ub.*
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-func-to-llvm {
  summary "Lowers functions and calls to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes func.*
  introduces llvm.func
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-cf-to-llvm {
  summary "Lowers branches to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes cf.*
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-openmp-to-llvm {
  summary "Gives OpenMP ops LLVM types, and lowers the dialects around them"
  preserves bufferized, loops, llvm
  removes arith.*, cf.*, func.*, memref.* except memref.subview, memref.expand_shape, memref.collapse_shape,
      memref.realloc, arith.ceildivsi, arith.ceildivui, arith.floordivsi
  skips arith.addui_extended, arith.mulsi_extended, arith.mului_extended on nd-vectors
  skips memref.atomic_rmw, memref.generic_atomic_rmw
  introduces llvm.func
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass convert-to-llvm, gpu-to-llvm {
  summary "Lowers each dialect that has a direct conversion to the LLVM dialect"
  preserves bufferized, loops, llvm
  removes arith.*, cf.*, func.*, index.*, ub.*
  removes math.* except math.erf, math.erfc, math.cbrt, math.asinh, math.acosh, math.atanh, math.ipowi, math.clampf,
      math.isinf, math.isnormal
  removes memref.* except memref.subview, memref.expand_shape, memref.collapse_shape, memref.realloc
  // It leaves products, and generic updates of anything but whole bytes of an integer.
  skips memref.atomic_rmw, memref.generic_atomic_rmw
  removes vector.* except vector.multi_reduction, vector.scan, vector.contract, vector.outerproduct,
      vector.transfer_read, vector.transfer_write, vector.mask, vector.create_mask, vector.constant_mask,
      vector.step, vector.shape_cast, vector.transpose, vector.extract_strided_slice, vector.insert_strided_slice
  skips vector.*, math.*, arith.addui_extended, arith.mulsi_extended, arith.mului_extended on nd-vectors
  // It lowers those whose buffer has dense rows. It can leave a reshape to dynamic sizes.
  skips vector.gather, vector.scatter, memref.reshape
  // It lowers those of a scalar.
  skips vector.broadcast
  removes complex.create, complex.re, complex.im, complex.constant, complex.add, complex.sub, complex.mul,
      complex.div, complex.abs
  introduces llvm.func
  may introduce llvm.*, builtin.unrealized_conversion_cast
}

contract pass reconcile-unrealized-casts {
  summary "Erases the casts between conversions that cancel"
  preserves bufferized, loops, llvm
  removes builtin.unrealized_conversion_cast except builtin.unrealized_conversion_cast
}

contract op transform.apply_conversion_patterns {
  summary "Runs a dialect conversion, of which only its patterns know what it lowers"
  preserves bufferized, loops, llvm
  removes * except *
  may introduce *
}
