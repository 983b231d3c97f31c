find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
find_program(FILECHECK FileCheck REQUIRED HINTS "${LLVM_TOOLS_BINARY_DIR}" "${LLVM_TOOLS_BINARY_DIR}/../libexec/llvm" NO_DEFAULT_PATH)
set(heddle "${PROJECT_BINARY_DIR}/bin/heddle")

# Each layer by itself, with no compiler run. Checkers and strategies register themselves, so they are named in full.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_tests} $<TARGET_OBJECTS:heddle_check> $<TARGET_OBJECTS:heddle_schedule>)
target_link_libraries(unit_tests PRIVATE heddle_process heddle_syntax GTest::gmock GTest::gtest_main "${RAPIDCHECK}")
target_compile_options(unit_tests PRIVATE -O0 $<$<BOOL:${HEDDLE_CHECKED}>:-DHEDDLE_CHECKED>)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <rapidcheck/gtest.h> <fmt/format.h>)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9 RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")

file(GLOB passes CONFIGURE_DEPENDS passes/*.ll)
foreach(source IN LISTS passes)
  cmake_path(GET source STEM name)
  string(REGEX REPLACE "_.*" "" pass "${name}")
  if(pass MATCHES "lanes|simplify|vectorise")
    string(APPEND pass " -heddle-widen=64,1,1,0,0,0,0")
  endif()
  add_test(NAME "pass.${name}" COMMAND sh -c "\"$0\" \"$1\" \"-heddle-library=$2\" -heddle-print-after=${pass} | \"$3\" \"$1\""
           $<TARGET_FILE:heddle-lower> "${source}" "${HEDDLE_PRIVATE_DIRECTORY}" "${FILECHECK}")
endforeach()

# The library's tests are CUDA, so heddle itself compiles them. The checked build is slow, and tries a tenth as many cases.
set(tens $<IF:$<BOOL:${HEDDLE_CHECKED}>,,0>)
file(GLOB library_tests CONFIGURE_DEPENDS library/*.cu)
foreach(source IN LISTS library_tests)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT "library_${name}" DEPFILE "${name}.d" VERBATIM COMMAND_EXPAND_LISTS
    DEPENDS "${source}" heddle_command heddle-lower host-pass "${HEDDLE_PRIVATE_DIRECTORY}/fast_paths.bc"
    COMMAND "${heddle}" cc -std=c++20 -O1 $<$<STREQUAL:${name},warpgroups>:-arch=sm_90a> "-I${PROJECT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/sim" -MD -MF "${name}.d" -MT "library_${name}" "${source}"
            -lrapidcheck -lgmock -lgtest -lgtest_main -o "library_${name}")
  list(APPEND library_programs "library_${name}")
  add_test(NAME "library.${name}" COMMAND "${CMAKE_CURRENT_BINARY_DIR}/library_${name}")
  set_tests_properties("library.${name}" PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=$<IF:$<STREQUAL:${name},races>,1000,30>${tens}")
endforeach()
set_tests_properties(library.wide PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000${tens};HEDDLE_OPTIONS=--show-engines --stress 16 --jobs 1")
set_tests_properties(library.warpgroups PROPERTIES ENVIRONMENT "HEDDLE_OPTIONS=--show-engines --stress 16")
add_test(NAME library.wide_jobs COMMAND "${CMAKE_CURRENT_BINARY_DIR}/library_wide")
set_tests_properties(library.wide_jobs PROPERTIES ENVIRONMENT
                     "RC_PARAMS=seed=2 max_success=100${tens};HEDDLE_OPTIONS=--show-engines --stress 16 --jobs 3")
add_custom_target(library_tests ALL DEPENDS ${library_programs})

file(GLOB cases CONFIGURE_DEPENDS corpus/*/*.cu)
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  add_test(NAME "corpus.${name}" COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/corpus/check.py" "${heddle}" "${source}")
endforeach()

file(GLOB tables CONFIGURE_DEPENDS rules/*.rules)
foreach(table IN LISTS tables)
  cmake_path(GET table STEM name)
  add_test(NAME "rules.${name}" COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/rules/check.py" "${heddle}" "${name}")
endforeach()
add_test(NAME rules.complete COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/rules/complete.py" "${heddle}")

foreach(kind calls instructions)
  add_test(NAME "judge.${kind}" COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/judge/judge.py" ${kind}
           "${CMAKE_CURRENT_SOURCE_DIR}/judge/${kind}.gz" --heddle "${heddle}")
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS command/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME "command.${name}" COMMAND Python3::Interpreter -B "${script}")
  set_tests_properties("command.${name}" PROPERTIES ENVIRONMENT "HEDDLE=${heddle}")
endforeach()

set_tests_properties(library.wide library.wide_jobs library.races corpus.math_every_function command.test_wide PROPERTIES LABELS long)

# Wide code is kept in the build tree, and not in the user's cache.
get_property(tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
