// What IREE's own ops mean within a dispatch function. See docs/iree.md.

// Inputs.

space #hal.descriptor_type { ordinary }

op hal.interface.binding.subspan(%offset, %sizes...) -> %buffer {
  source by binding
  sizes %sizes
  aligned alignment plus %offset
  lowered {
    %fields = llvm.load %dispatch : !llvm.ptr -> !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
    %table = llvm.extractvalue %fields[10] : !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
    %entry = llvm.getelementptr %table[$binding] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %base = llvm.load %entry : !llvm.ptr -> !llvm.ptr
    %bytes = arith.index_cast %offset : index to i64
    %buffer = llvm.getelementptr %base[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  }
}

op hal.interface.constant.load -> %value {
  source by ordinal
  lowered {
    %fields = llvm.load %dispatch : !llvm.ptr -> !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
    %table = llvm.extractvalue %fields[9] : !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
    %entry = llvm.getelementptr %table[$ordinal] : (!llvm.ptr) -> !llvm.ptr, i32
    %value = llvm.load %entry : !llvm.ptr -> type(%value)
  }
}

// A dispatch function runs once for each workgroup.

op hal.interface.workgroup.id -> %id {
  grid index by dimension
  lowered {
    %fields = llvm.load %workgroup : !llvm.ptr -> !llvm.struct<(i32, i32, i16, i16, i32, ptr, i32)>
    %narrow = llvm.extractvalue %fields[$dimension] : !llvm.struct<(i32, i32, i16, i16, i32, ptr, i32)>
    %id = arith.index_castui %narrow : ${dimension ? i32, i32, i16} to index
  }
}

op hal.interface.workgroup.count -> %count {
  grid size by dimension
  lowered {
    %fields = llvm.load %dispatch : !llvm.ptr -> !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
    %narrow = llvm.extractvalue %fields[${dimension ? 4, 5, 6}] : !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
    %count = arith.index_castui %narrow : ${dimension ? i32, i32, i16} to index
  }
}

op iree_codegen.workgroup_count_hint(%sizes...) { grid sets static_sizes, %sizes }

// It computes the number of workgroups, on the host.
op iree_codegen.dispatch_config { metadata }

abi executable-library(%environment, %dispatch, %workgroup) { returns 0 }

// Between tensors and buffers.

op iree_codegen.load_from_buffer(%buffer) -> %tensor {
  means { %tensor = bufferization.to_tensor %buffer : type(%buffer) to type(%tensor) }
}

op iree_codegen.store_to_buffer(%tensor, %buffer) {
  means {
    bufferization.materialize_in_destination %tensor in writable %buffer : (type(%tensor), type(%buffer)) -> ()
  }
}

// Hints.

op iree_tensor_ext.dispatch.workload.ordinal(%size) -> %size { means {} }

op util.optimization_barrier(%value) -> %value { means each {} }

op util.assume.int(%value) -> %value {
  means each {
    %least = arith.constant ${assumptions.umin = 0} : type(%value)
    %most = arith.constant ${assumptions.umax = -1} : type(%value)
    %step = arith.constant ${assumptions.udiv = 1} : type(%value)
    %zero = arith.constant 0 : type(%value)
    %rest = arith.remui %value, %step : type(%value)
    %above = arith.cmpi uge, %value, %least : type(%value)
    %below = arith.cmpi ule, %value, %most : type(%value)
    %divides = arith.cmpi eq, %rest, %zero : type(%value)
    %within = arith.andi %above, %below : i1
    %holds = arith.andi %within, %divides : i1
    cf.assert %holds, "util.assume.int holds"
  }
}

// A workgroup is an iteration like any other.
op scf.forall { ignore mapping = "[#iree_codegen.workgroup_mapping<..." }

// Where IREE's MLIR is newer than 22.

op vector.contract { ignore fastmath = "#arith.fastmath<none>" }
op vector.multi_reduction { ignore fastmath = "#arith.fastmath<none>" }
op llvm.fpext { ignore fastmathFlags = "#llvm.fastmath<none>" }
op llvm.fptrunc { ignore fastmathFlags = "#llvm.fastmath<none>" }
op memref.load { ignore invariant = "false" }
op llvm.intr.masked.load { retype alignment : i32 }
op llvm.intr.masked.store { retype alignment : i32 }

op llvm.intr.vp.reduce.fadd(%start, %lanes, %mask, %length) -> %total {
  means {
    %count = arith.index_castui %length : i32 to index
    %first = vector.create_mask %count : type(%mask)
    %active = arith.andi %mask, %first : type(%mask)
    %total = vector.mask %active {
      vector.reduction <add>, %lanes, %start : type(%lanes) into type(%total)
    } : type(%mask) -> type(%total)
  }
}

op llvm.intr.vp.reduce.fmaximum(%start, %lanes, %mask, %length) -> %total {
  means {
    %count = arith.index_castui %length : i32 to index
    %first = vector.create_mask %count : type(%mask)
    %active = arith.andi %mask, %first : type(%mask)
    %total = vector.mask %active {
      vector.reduction <maximumf>, %lanes, %start : type(%lanes) into type(%total)
    } : type(%mask) -> type(%total)
  }
}

// It replaces `exp`, `tanh` and the like by polynomials.
pass iree-codegen-math-transform { approximates }
