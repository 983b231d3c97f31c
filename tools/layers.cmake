# heddle_layer(<folder> [USES <target>...] [EXCEPT <file>...])
#
# Makes the static library heddle_<folder> of the folder's sources. Its headers are found only through a link that
# this target and its users have on their path, so including a layer that one does not use fails to compile.
function(heddle_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;EXCEPT")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(file IN LISTS layer_EXCEPT)
    list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${file}")
  endforeach()
  cmake_path(GET folder FILENAME name)
  set(view "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${view}/${name}" SYMBOLIC)
  add_library(heddle_${name} STATIC ${sources})
  # Most of the time to compile or lint a file goes into its headers, so a layer is one unit.
  set_target_properties(heddle_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(heddle_${name} PUBLIC "${view}")
  target_link_libraries(heddle_${name} PUBLIC ${layer_USES})
endfunction()
