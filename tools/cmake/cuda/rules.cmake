# libheddle is the runtime, whichever kind a target asks for.
set(CMAKE_CUDA_RUNTIME_LIBRARY_DEFAULT STATIC)
foreach(kind STATIC SHARED NONE)
  set(CMAKE_CUDA_RUNTIME_LIBRARY_LINK_OPTIONS_${kind} "")
endforeach()
