# isl and Z3, as scripts/setup-solvers installs them. A proof is only as sound
# as they are, so each is run once on a fault of its older releases.
set(NFORM_SOLVERS /opt/nform-solvers CACHE PATH "Where scripts/setup-solvers put isl and Z3")
set(NFORM_ISL_ARCHIVE ${NFORM_SOLVERS}/lib/libisl.a)
set(NFORM_Z3_LIBRARY ${NFORM_SOLVERS}/lib/libnform-z3.so)
if(NOT EXISTS ${NFORM_ISL_ARCHIVE} OR NOT EXISTS ${NFORM_Z3_LIBRARY})
  message(FATAL_ERROR "The pinned isl and Z3 are not in ${NFORM_SOLVERS}. Run scripts/setup.")
endif()
set(NFORM_SOLVER_INCLUDES ${NFORM_SOLVERS}/include)

file(READ ${CMAKE_CURRENT_LIST_DIR}/solvers.env pins)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/solvers.env)
string(REGEX MATCH "ISL_VERSION=([0-9.]+).*Z3_VERSION=([0-9.]+)" pins "${pins}")
set(pinned ${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
if(NOT NFORM_SOLVERS_CHECKED STREQUAL "${NFORM_SOLVERS};${pinned}")
  try_run(status compiles SOURCES ${CMAKE_CURRENT_LIST_DIR}/CheckSolvers.cpp NO_CACHE
          CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${NFORM_SOLVER_INCLUDES}
          LINK_LIBRARIES ${NFORM_ISL_ARCHIVE} ${NFORM_Z3_LIBRARY}
          COMPILE_OUTPUT_VARIABLE problem RUN_OUTPUT_VARIABLE said ARGS ${pinned})
  if(compiles)
    set(problem ${said})
  endif()
  if(NOT compiles OR NOT status EQUAL 0)
    message(FATAL_ERROR "The solvers in ${NFORM_SOLVERS} cannot be used. Run scripts/setup.\n${problem}")
  endif()
  set(NFORM_SOLVERS_CHECKED "${NFORM_SOLVERS};${pinned}" CACHE INTERNAL "")
endif()

# The whole archive, so that no symbol is left for the isl in libLLVM to supply.
set(NFORM_SOLVER_LIBRARIES "$<LINK_LIBRARY:WHOLE_ARCHIVE,${NFORM_ISL_ARCHIVE}>" ${NFORM_Z3_LIBRARY})
