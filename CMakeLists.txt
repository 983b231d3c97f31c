cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 DESCRIPTION "A deterministic simulator of CUDA that finds races, hangs and memory errors" LANGUAGES C CXX)

option(HEDDLE_TESTS "Build heddle's own tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WERROR "Treat warnings as errors" OFF)
option(HEDDLE_BOOST_SWITCH "Switch fibers with Boost.Context even on x86-64" OFF)

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_program(HEDDLE_CLANG clang REQUIRED HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The build tree has the layout of an installed one, so the command finds its files the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(HEDDLE_PRIVATE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/heddle")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${HEDDLE_WERROR}>:-Werror> $<$<NOT:$<CONFIG:Debug>>:-O2>)

add_subdirectory(include)
add_subdirectory(sim)
add_subdirectory(tools)
if(HEDDLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
