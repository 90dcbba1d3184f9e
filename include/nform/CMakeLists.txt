set(LLVM_TARGET_DEFINITIONS Semantics.td)
mlir_tablegen(Semantics.h.inc -gen-op-interface-decls)
add_public_tablegen_target(nform_semantics_interface)
