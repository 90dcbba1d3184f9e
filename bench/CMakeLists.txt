add_executable(bench-api EXCLUDE_FROM_ALL)
nform_add_sources(bench-api ${CMAKE_CURRENT_SOURCE_DIR}/api)
target_link_libraries(bench-api PRIVATE nform-library)
