add_executable(nform)
nform_add_sources(nform ${CMAKE_CURRENT_SOURCE_DIR}/nform)
target_link_libraries(nform PRIVATE nform_fuzz)

# MLIR and isl allocate many small objects. jemalloc takes a tenth to a quarter
# off a run, but sanitizers need their own allocator.
find_library(NFORM_JEMALLOC jemalloc)
if(NFORM_JEMALLOC AND NOT NFORM_SANITIZE)
  target_link_libraries(nform PRIVATE ${NFORM_JEMALLOC})
endif()

# A library that exports what the version script SYMBOLS lists.
function(nform_export target name symbols)
  target_link_libraries(${target} PUBLIC MLIR LLVM)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>)
  target_compile_features(${target} INTERFACE cxx_std_17)
  # A user's own symbols must not stand in for those inside.
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic-functions
                      -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${symbols})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} DEFINE_SYMBOL ""
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${symbols}
                        SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

# libnform.so: the API of include/nform, with no back end and no fuzzer.
add_library(nform-library SHARED ${PROJECT_BINARY_DIR}/pch.cpp)
target_link_libraries(nform-library PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,nform_library>")
nform_export(nform-library nform ../library/exports.map)

# libnform-cli.so: the objects of the program, behind nform/CommandLine.h.
add_library(nform-cli SHARED "$<FILTER:$<TARGET_OBJECTS:nform>,EXCLUDE,/Main\\.cpp>")
nform_add_sources(nform-cli ${CMAKE_CURRENT_SOURCE_DIR}/embedded)
target_link_libraries(nform-cli PRIVATE nform_fuzz)
nform_export(nform-cli nform-cli embedded/exports.map)

add_executable(nform-opt)
nform_add_sources(nform-opt ${CMAKE_CURRENT_SOURCE_DIR}/nform-opt)
target_link_libraries(nform-opt PRIVATE nform_library)

add_library(nform-plugin MODULE)
nform_add_sources(nform-plugin ${CMAKE_CURRENT_SOURCE_DIR}/plugin)
target_link_libraries(nform-plugin PRIVATE nform_library)
set_target_properties(nform-plugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")
