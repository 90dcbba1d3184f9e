# One set of flags for every target, so that all share one precompiled header.
# Assertions stay on. -O1 compiles twice as fast as -O2, and the time of a run
# goes to MLIR, isl and Z3.
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}
                    ${NFORM_SOLVER_INCLUDES} ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/include)
add_compile_options(-O1 -fPIC -Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers
                    "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(-fuse-ld=lld)
if(NFORM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pch.cpp CONTENT "")
add_library(nform_pch OBJECT ${PROJECT_BINARY_DIR}/pch.cpp)
target_precompile_headers(nform_pch PRIVATE [["cmake/pch.h"]])

# The precompiled header holds absolute paths. ccache goes by its preprocessed
# text instead, so that other checkouts and `pip install` reuse the objects.
# CMake's own flags would also name the header, by a path that ccache keeps.
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
set_target_properties(nform_pch PROPERTIES CXX_COMPILER_LAUNCHER "")
set(pch_text ${PROJECT_BINARY_DIR}/CMakeFiles/nform_pch.dir/cmake_pch.hxx.pch.sum)
add_custom_command(
  OUTPUT ${pch_text} DEPENDS $<TARGET_OBJECTS:nform_pch> VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CXX_COMPILER} -std=gnu++20 -E -P -dD -o ${pch_text}
          "-isystem$<JOIN:${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS};${NFORM_SOLVER_INCLUDES},;-isystem>"
          -x c++ ${PROJECT_SOURCE_DIR}/cmake/pch.h)
add_custom_target(nform_pch_text DEPENDS ${pch_text})
add_dependencies(nform_pch_text nform_pch)

# Compiles every source under FOLDER into TARGET.
function(nform_add_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  target_precompile_headers(${target} REUSE_FROM nform_pch)
  add_dependencies(${target} nform_pch_text nform_semantics_interface)
endfunction()

# Declares the current folder as the library nform_NAME, on top of BELOW.
function(nform_add_layer name below)
  add_library(nform_${name} STATIC ${PROJECT_BINARY_DIR}/pch.cpp)
  nform_add_sources(nform_${name} ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(nform_${name} PUBLIC ${below})
endfunction()
