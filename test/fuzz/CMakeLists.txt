option(NFORM_BUILD_FUZZER "Build nf-fuzzer, a libFuzzer target for .nf files" OFF)
if(NOT NFORM_BUILD_FUZZER)
  return()
endif()

# It compiles the two layers that it needs again, instrumented, so that the rest
# of the build stays as it is.
add_executable(nf-fuzzer LanguageFuzzer.cpp)
foreach(layer support rewrite)
  get_target_property(sources nform_${layer} SOURCES)
  target_sources(nf-fuzzer PRIVATE ${sources})
endforeach()
set_target_properties(nf-fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The sources count on its headers; the precompiled one has other flags.
target_compile_options(nf-fuzzer PRIVATE "SHELL:-include ${PROJECT_SOURCE_DIR}/cmake/pch.h")
set(sanitizers -fsanitize=address,undefined,fuzzer -fno-sanitize=vptr
               -fno-sanitize-recover=undefined)
target_compile_options(nf-fuzzer PRIVATE ${sanitizers})
target_link_options(nf-fuzzer PRIVATE ${sanitizers})
target_link_libraries(nf-fuzzer PRIVATE ${NFORM_EXTERNAL_LIBRARIES})
