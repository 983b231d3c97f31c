find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(heddle "${PROJECT_BINARY_DIR}/bin/heddle")

# The library's tests are CUDA, so heddle itself compiles them.
add_library(internals OBJECT library/internals.cpp)
target_link_libraries(internals PRIVATE heddle_headers)
file(GLOB library_tests CONFIGURE_DEPENDS library/*.cu)
foreach(source IN LISTS library_tests)
  cmake_path(GET source STEM name)

  add_custom_command(OUTPUT "library_${name}" DEPFILE "${name}.d" VERBATIM
    DEPENDS "${source}" $<TARGET_OBJECTS:internals> heddle heddle_command heddle-lower host-pass "${HEDDLE_PRIVATE_DIRECTORY}/fast_paths.bc"
    COMMAND "${heddle}" cc -std=c++20 -O1 "-I${PROJECT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/sim" -MD -MF "${name}.d" -MT "library_${name}" $<TARGET_OBJECTS:internals> "${source}"
            -lrapidcheck -lgmock -lgtest -lgtest_main -o "library_${name}")
  list(APPEND library_programs "library_${name}")
  add_test(NAME "library.${name}" COMMAND "${CMAKE_CURRENT_BINARY_DIR}/library_${name}")
  set_tests_properties("library.${name}" PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=$<IF:$<STREQUAL:${name},races>,5000,300>")
endforeach()
add_custom_target(library_tests ALL DEPENDS ${library_programs})

file(GLOB cases CONFIGURE_DEPENDS corpus/*/*.cu)
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  add_test(NAME "corpus.${name}" COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/corpus/check.py" "${heddle}" "${source}")
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS command/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME "command.${name}" COMMAND Python3::Interpreter -B "${script}")
  set_tests_properties("command.${name}" PROPERTIES ENVIRONMENT "HEDDLE=${heddle}")
endforeach()
