# For find_package(heddle). Every path is relative to this file, so the tree can be moved.
get_filename_component(HEDDLE_ROOT_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET heddle::heddle)
  add_executable(heddle::command IMPORTED)
  set_target_properties(heddle::command PROPERTIES IMPORTED_LOCATION "${HEDDLE_ROOT_DIRECTORY}/bin/heddle")
  add_library(heddle::heddle SHARED IMPORTED)
  set_target_properties(heddle::heddle PROPERTIES IMPORTED_LOCATION "${HEDDLE_ROOT_DIRECTORY}/lib/libheddle.so"
    INTERFACE_INCLUDE_DIRECTORIES "${HEDDLE_ROOT_DIRECTORY}/include;${HEDDLE_ROOT_DIRECTORY}/include/heddle-cuda")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/heddleTargets.cmake")
