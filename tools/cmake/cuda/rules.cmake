# libheddle is the runtime, whichever kind a target asks for.
set(CMAKE_CUDA_RUNTIME_LIBRARY_DEFAULT STATIC)
foreach(kind STATIC SHARED NONE)
  set(CMAKE_CUDA_RUNTIME_LIBRARY_LINK_OPTIONS_${kind} "")
endforeach()

# clangd reads this command from compile_commands.json. It would complain of nvcc's own flags, but stops at the "--".
if(CMAKE_EXPORT_COMPILE_COMMANDS AND NOT CMAKE_CUDA_COMPILER_LAUNCHER AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
  include("${CMAKE_CURRENT_LIST_DIR}/../cccl.cmake")
  if(heddle_cccl)
    set(heddle_cccl "-isystem \"${heddle_cccl}\"")
  endif()
  set(CMAKE_CUDA_USE_RESPONSE_FILE_FOR_INCLUDES OFF)
  string(JOIN " " CMAKE_CUDA_COMPILE_OBJECT "<CMAKE_CUDA_COMPILER> \"--config=${HEDDLE_ROOT_DIRECTORY}/lib/heddle/editor.cfg\""
         "<DEFINES> <INCLUDES> ${heddle_cccl} -x cu <SOURCE> -o <OBJECT> -- <FLAGS> <CUDA_COMPILE_MODE>")
endif()
