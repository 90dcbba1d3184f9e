find_package(MLIR REQUIRED CONFIG PATHS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

find_package(Boost REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Threads REQUIRED)
find_library(NFORM_Z3 z3 REQUIRED)
set(NFORM_EXTERNAL_LIBRARIES MLIR LLVM ${NFORM_Z3} Threads::Threads)

# An LLVM built with Polly exports its own isl, and a plugin gets that copy
# whatever the link order. A second copy is linked only where there is none.
include(CheckLibraryExists)
check_library_exists(LLVM isl_ctx_alloc ${LLVM_LIBRARY_DIR} NFORM_ISL_IN_LLVM)
if(NOT NFORM_ISL_IN_LLVM)
  find_library(NFORM_ISL isl REQUIRED)
  list(APPEND NFORM_EXTERNAL_LIBRARIES ${NFORM_ISL})
endif()

find_program(NFORM_CCACHE ccache)
if(NFORM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${NFORM_CCACHE})
endif()
