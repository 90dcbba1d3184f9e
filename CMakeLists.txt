cmake_minimum_required(VERSION 3.25)
project(nform VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(NFORM_BUILD_TESTS "Build the unit and lit tests" ON)
option(NFORM_BUILD_PYTHON "Build the Python package; needs nanobind" OFF)
option(NFORM_SANITIZE "Build with ASan and UBSan; see scripts/sanitize" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
add_subdirectory(include/nform)

# Each layer may use only those before it. test/layers.py enforces that.
foreach(layer support rewrite verify normalforms schedule lowering library backends fuzz)
  add_subdirectory(${layer})
endforeach()
add_subdirectory(tools)
add_subdirectory(bench)
include(cmake/Install.cmake)

if(NFORM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()

if(NFORM_BUILD_PYTHON)
  add_subdirectory(python)
endif()
