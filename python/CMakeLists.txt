# The Python package, in build/python/nform or installed by scikit-build-core.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
set(package ${CMAKE_CURRENT_BINARY_DIR}/nform)

# The very objects of the command line, and the commands that only Python needs.
add_executable(nform-engine $<TARGET_OBJECTS:nform>)
nform_add_sources(nform-engine ${CMAKE_CURRENT_SOURCE_DIR}/engine)
target_link_libraries(nform-engine PRIVATE $<TARGET_PROPERTY:nform,LINK_LIBRARIES>)
set_target_properties(nform-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH "$ORIGIN;${LLVM_LIBRARY_DIR}")

# It only calls compiled code, and so links no LLVM.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS nform/*.py nform/*.pyi nform/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(RELATIVE_PATH source ${package} ${module})
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

add_custom_target(nform-python DEPENDS nform-engine _native)
install(TARGETS nform-engine _native DESTINATION nform COMPONENT python
        EXCLUDE_FROM_ALL)
install(FILES ${NFORM_Z3_LIBRARY} DESTINATION nform COMPONENT python EXCLUDE_FROM_ALL)

if(NFORM_BUILD_TESTS)
  add_test(NAME python COMMAND Python::Interpreter -m pytest -q
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES TIMEOUT 1500
                       ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME wheel COMMAND ${PROJECT_SOURCE_DIR}/test/wheel.sh)
  set_tests_properties(wheel PROPERTIES TIMEOUT 2400)
endif()
