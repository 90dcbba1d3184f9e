find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(NFORM_LIT NAMES lit-22 lit REQUIRED)

# One executable for each folder of unit/, which is named after its layer.
file(GLOB suites LIST_DIRECTORIES true CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(suite ${suites})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/unit/${suite})
    add_executable(test-${suite})
    nform_add_sources(test-${suite} ${CMAKE_CURRENT_SOURCE_DIR}/unit/${suite})
    target_link_libraries(test-${suite}
                          PRIVATE nform_fuzz GTest::gtest_main)
    add_test(NAME unit-${suite} COMMAND test-${suite}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(unit-${suite} PROPERTIES
                         ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 1500)
  endif()
endforeach()
target_sources(test-schedule PRIVATE unit/normalforms/NestGenerator.cpp)

if(NFORM_SANITIZE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER}
                          -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
add_test(NAME lit COMMAND ${NFORM_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}/lit
         --param build=${PROJECT_BINARY_DIR} --param llvm=${LLVM_TOOLS_BINARY_DIR}
         --param sanitizer_runtime=${runtime})
set_tests_properties(lit PROPERTIES TIMEOUT 2400)
if(NOT NFORM_SANITIZE) # Such a build is not for installing.
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh
           ${PROJECT_BINARY_DIR})
endif()
add_test(NAME layers
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)

add_subdirectory(fuzz)
