find_package(MLIR REQUIRED CONFIG PATHS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "nform needs MLIR 22: its semantics, contracts and workarounds "
                      "describe that release. ${MLIR_DIR} has ${LLVM_PACKAGE_VERSION}.")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

find_package(Boost REQUIRED)
find_package(cereal REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Solvers.cmake)
set(NFORM_EXTERNAL_LIBRARIES ${NFORM_SOLVER_LIBRARIES} MLIR LLVM Threads::Threads)

find_program(NFORM_CCACHE ccache)
if(NFORM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${NFORM_CCACHE})
endif()
