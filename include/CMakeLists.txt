# Lays the headers out in the build tree, and writes those that only forward or refuse.
#
# A program may define any short name as a macro. So it reaches each CUDA header through one that first puts aside the
# macros for all such names that the headers use.
set(cuda "${PROJECT_BINARY_DIR}/include/heddle-cuda")
file(GLOB public RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS heddle/*.h)
foreach(header IN LISTS public)
  configure_file("${header}" "${PROJECT_BINARY_DIR}/include/${header}" COPYONLY)
endforeach()

file(GLOB_RECURSE headers RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/compat" CONFIGURE_DEPENDS compat/*.h)
foreach(header IN LISTS headers)
  configure_file("compat/${header}" "${cuda}/own/${header}" COPYONLY)
  string(REGEX REPLACE "[^/]+/" "../" up "${header}")
  string(REGEX REPLACE "[^/]+$" "own" own "${up}")
  file(CONFIGURE OUTPUT "${cuda}/${header}" @ONLY CONTENT
       "#pragma once\n#include \"${own}/push_macros.h\"\n#include \"${own}/${header}\"\n#include \"${own}/pop_macros.h\"\n")
  file(READ "compat/${header}" text)
  string(REGEX REPLACE "//[^\n]*|/\\*[^*]*\\*/" "" text "${text}")
  string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${text}")
  list(FILTER words INCLUDE REGEX "^([A-Za-z][A-Za-z0-9]?|[A-Z][a-z0-9]+|[A-Z]+[0-9]+)$")
  list(APPEND short_names ${words})
endforeach()
list(REMOVE_DUPLICATES short_names)
list(REMOVE_ITEM short_names or)
list(TRANSFORM short_names REPLACE ".+" "#pragma push_macro(\"\\0\")\n#undef \\0\n" OUTPUT_VARIABLE push)
list(TRANSFORM short_names REPLACE ".+" "#pragma pop_macro(\"\\0\")\n" OUTPUT_VARIABLE pop)
foreach(step push pop)
  list(JOIN ${step} "" text)
  file(CONFIGURE OUTPUT "${cuda}/own/${step}_macros.h" CONTENT "${text}" @ONLY)
endforeach()

function(write_headers text)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT "${cuda}/${name}" CONTENT "#pragma once\n${text}\n" @ONLY)
  endforeach()
endfunction()

write_headers("#include <cuda_runtime.h>"
  builtin_types.h channel_descriptor.h common_functions.h cuda_device_runtime_api.h cuda_egl_interop.h cuda_profiler_api.h
  device_atomic_functions.h device_functions.h device_launch_parameters.h device_types.h driver_functions.h host_config.h
  math_functions.h sm_20_atomic_functions.h sm_20_intrinsics.h sm_30_intrinsics.h sm_32_intrinsics.h sm_35_intrinsics.h
  sm_60_atomic_functions.h sm_61_intrinsics.h surface_functions.h surface_indirect_functions.h surface_types.h
  texture_fetch_functions.h texture_indirect_functions.h vector_functions.h)
foreach(format bf16 fp16 fp8 fp6 fp4)
  write_headers("#include <cuda_${format}.h>" cuda_${format}.hpp)
endforeach()
write_headers("#include <cublas_v2.h>" cublas_api.h)
write_headers("#include <curand_kernel.h>" curand_normal.h curand_uniform.h curand_philox4x32_x.h)
write_headers("#include <cuda.h>" cudaTypedefs.h cudaProfiler.h)
write_headers("#include <cuda_pipeline.h>" cuda_pipeline_primitives.h)

write_headers("#include <nvToolsExt.h>" nvtx3/nvToolsExt.h)
write_headers("#include <cuda.h>\n#include <nvToolsExt.h>" nvToolsExtCuda.h nvToolsExtCudaRt.h nvtx3/nvToolsExtCuda.h nvtx3/nvToolsExtCudaRt.h)
write_headers("#include <cuda_runtime.h>\n#if __has_include(<GL/gl.h>)\n#include <GL/gl.h>\n#endif" cuda_gl_interop.h)

# Build files copy these folders for NVRTC, which in heddle finds CCCL by itself.
foreach(folder cub cuda nv thrust)
  file(CONFIGURE OUTPUT "${cuda}/cccl/${folder}/README" CONTENT "heddle takes CCCL from HEDDLE_CCCL, or from the system's include path.\n")
endforeach()

# PyTorch's own headers of these names need its CUDA libraries.
set(pytorch "${PROJECT_BINARY_DIR}/include/heddle-pytorch")
file(GLOB_RECURSE headers RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/pytorch" CONFIGURE_DEPENDS pytorch/*.h)
foreach(header IN LISTS headers)
  configure_file("pytorch/${header}" "${pytorch}/${header}" COPYONLY)
endforeach()
file(CONFIGURE OUTPUT "${pytorch}/c10/cuda/impl/cuda_cmake_macros.h" CONTENT "#pragma once\n")
foreach(header ATen/cuda/CUDAContextLight.h ATen/cuda/Exceptions.h c10/cuda/CUDAEvent.h)
  file(CONFIGURE OUTPUT "${pytorch}/${header}" CONTENT "#pragma once\n#include <ATen/cuda/CUDAContext.h>\n#include <ATen/cuda/CUDAEvent.h>\n")
endforeach()

install(DIRECTORY "${PROJECT_BINARY_DIR}/include/heddle" "${cuda}" "${pytorch}" DESTINATION include)
