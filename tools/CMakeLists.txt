add_executable(nform)
nform_add_sources(nform ${CMAKE_CURRENT_SOURCE_DIR}/nform)
target_link_libraries(nform PRIVATE nform_fuzz)

# MLIR and isl allocate many small objects. jemalloc takes a tenth to a quarter
# off a run, but sanitizers need their own allocator.
find_library(NFORM_JEMALLOC jemalloc)
if(NFORM_JEMALLOC AND NOT NFORM_SANITIZE)
  target_link_libraries(nform PRIVATE ${NFORM_JEMALLOC})
endif()

# libnform.so: the objects of the program, under the API of include/nform.
add_library(nform-library SHARED
            "$<FILTER:$<TARGET_OBJECTS:nform>,EXCLUDE,/Main\\.cpp>")
nform_add_sources(nform-library ${CMAKE_CURRENT_SOURCE_DIR}/library)
target_link_libraries(nform-library PRIVATE nform_fuzz PUBLIC MLIR LLVM)
target_include_directories(nform-library INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(nform-library INTERFACE cxx_std_17)
# A user's own symbols must not stand in for those inside.
target_link_options(nform-library PRIVATE -Wl,-Bsymbolic-functions)
set_target_properties(nform-library PROPERTIES OUTPUT_NAME nform EXPORT_NAME nform
                      DEFINE_SYMBOL "" SOVERSION ${PROJECT_VERSION_MAJOR})

add_executable(nform-opt)
nform_add_sources(nform-opt ${CMAKE_CURRENT_SOURCE_DIR}/nform-opt)
target_link_libraries(nform-opt PRIVATE nform_lowering)

add_library(nform-plugin MODULE)
nform_add_sources(nform-plugin ${CMAKE_CURRENT_SOURCE_DIR}/plugin)
target_link_libraries(nform-plugin PRIVATE nform_lowering)
set_target_properties(nform-plugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")
