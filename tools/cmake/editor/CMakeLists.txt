# compile_commands.json lists no custom command, so a target that is never built stands for the .cu files there.
# It has a directory of its own, because a file's language holds for a whole directory.
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
add_library(${target}-for-editors OBJECT EXCLUDE_FROM_ALL ${cuda_sources})
target_include_directories(${target}-for-editors PRIVATE "${includes}")
target_compile_definitions(${target}-for-editors PRIVATE "${definitions}")
target_compile_options(${target}-for-editors PRIVATE "--config=$<TARGET_FILE_DIR:heddle::heddle>/heddle/editor.cfg" -xcuda)
if(HEDDLE_ROOT_DIRECTORY)
  include("${CMAKE_CURRENT_LIST_DIR}/../cccl.cmake")
  target_include_directories(${target}-for-editors SYSTEM PRIVATE ${heddle_cccl})
endif()
