# `cmake --install`, `find_package(nform)` and the Debian package.
include(CMakePackageConfigHelpers)

set_target_properties(nform nform-opt nform-library nform-cli nform-plugin PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../lib/nform;${LLVM_LIBRARY_DIR}")
install(FILES ${NFORM_Z3_LIBRARY} DESTINATION lib/nform)
install(TARGETS nform nform-opt nform-library nform-cli nform-plugin EXPORT nform
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY include/nform DESTINATION include PATTERN CMakeLists.txt EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/include/nform/Semantics.h.inc DESTINATION include/nform)
install(FILES README.md LICENSE DESTINATION share/doc/nform)
install(DIRECTORY docs examples DESTINATION share/doc/nform
        PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
install(CODE [[
  set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/bash-completion/completions")
  file(MAKE_DIRECTORY "${folder}")
  execute_process(COMMAND "$<TARGET_FILE:nform>" completion bash -o "${folder}/nform"
                  COMMAND_ERROR_IS_FATAL ANY)
]])

# The program's target is called `nform` here, which outside is the library.
set_target_properties(nform PROPERTIES EXPORT_NAME program)
set_target_properties(nform-library PROPERTIES EXPORT_NAME nform)
set_target_properties(nform-cli PROPERTIES EXPORT_NAME cli)
set_target_properties(nform-opt PROPERTIES EXPORT_NAME opt)
set_target_properties(nform-plugin PROPERTIES EXPORT_NAME plugin)
install(EXPORT nform NAMESPACE nform:: FILE nformTargets.cmake
        DESTINATION lib/cmake/nform)
file(CONFIGURE OUTPUT nformConfig.cmake CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(MLIR CONFIG HINTS "@MLIR_DIR@")
if(NOT TARGET nform::nform)
  include("${CMAKE_CURRENT_LIST_DIR}/nformTargets.cmake")
  foreach(library nform::nform nform::cli)
    target_include_directories(${library} INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  endforeach()
  # For a dialect that only gives its ops semantics, and so links no nform.
  add_library(nform::semantics INTERFACE IMPORTED)
  target_include_directories(nform::semantics INTERFACE
                             $<TARGET_PROPERTY:nform::nform,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(nform::semantics INTERFACE MLIR LLVM)
endif()
]] @ONLY)
write_basic_package_version_file(nformConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/nformConfig.cmake
              ${PROJECT_BINARY_DIR}/nformConfigVersion.cmake
        DESTINATION lib/cmake/nform)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Normal forms and proofs for MLIR transforms")
set(CPACK_PACKAGE_DESCRIPTION
    "Checks MLIR schedules and passes, proves their results for every size, fuzzes\nthem, and compiles for the CPU and the GPU.")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The nform authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What `compile` and `run` link with and load, and what runs upstream's test passes.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, lld-22, libomp-22-dev, libmlir-22-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mlir-22-tools")
include(CPack)
