nform_add_layer(backends nform_library)
nform_embed_nf(schedules Schedules.inc)

# Where the linker driver and the OpenMP and MLIR runtime libraries are.
file(CONFIGURE OUTPUT Toolchain.h CONTENT [[
#define NFORM_LLVM_TOOLS "@LLVM_TOOLS_BINARY_DIR@"
#define NFORM_LLVM_LIBRARIES "@LLVM_LIBRARY_DIR@"
]] @ONLY)
