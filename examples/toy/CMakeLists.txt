# An outside project: a dialect, a form and a transform, checked by an installed nform.
cmake_minimum_required(VERSION 3.25)
project(toy C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(nform 0.1 REQUIRED)
find_package(GTest REQUIRED)
find_program(LIT NAMES lit-22 lit REQUIRED)

# Also a plugin, for `nform` and for `mlir-opt`.
add_library(toy SHARED Toy.cpp)
target_include_directories(toy PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(toy PUBLIC nform::semantics)

enable_testing()
add_executable(toy-test test/CommandLineTest.cpp test/SessionTest.cpp)
target_link_libraries(toy-test PRIVATE toy nform::nform nform::cli GTest::gtest_main)
target_compile_definitions(toy-test PRIVATE TOY_SOURCE="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND toy-test)
add_test(NAME lit COMMAND ${LIT} -sv ${PROJECT_SOURCE_DIR}/test
         -Dbuild=${PROJECT_BINARY_DIR} -Dllvm=${LLVM_TOOLS_BINARY_DIR}
         -Dtoy=$<TARGET_FILE:toy> -Dnform=$<TARGET_FILE:nform::program>)
