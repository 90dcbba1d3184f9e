nform_add_layer(schedule nform_normalforms)
nform_embed_nf(contracts Contracts.inc)

set(LLVM_TARGET_DEFINITIONS ops/Ops.td)
mlir_tablegen(Ops.h.inc -gen-op-decls)
mlir_tablegen(Ops.cpp.inc -gen-op-defs)
add_public_tablegen_target(nform_schedule_ops)
add_dependencies(nform_schedule nform_schedule_ops)
