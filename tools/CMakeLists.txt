add_executable(nform)
nform_add_sources(nform ${CMAKE_CURRENT_SOURCE_DIR}/nform)
target_link_libraries(nform PRIVATE nform_backends)
