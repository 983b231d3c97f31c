# Lays the headers out in the build tree, and writes those that only forward or refuse.
set(cuda "${PROJECT_BINARY_DIR}/include/heddle-cuda")
file(GLOB_RECURSE headers RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.h)
foreach(header IN LISTS headers)
  string(REGEX REPLACE "^compat/" "heddle-cuda/" laid_out "${header}")
  configure_file("${header}" "${PROJECT_BINARY_DIR}/include/${laid_out}" COPYONLY)
endforeach()

function(write_headers text)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT "${cuda}/${name}" CONTENT "#pragma once\n${text}\n" @ONLY)
  endforeach()
endfunction()

write_headers("#include <cuda_runtime.h>"
  builtin_types.h channel_descriptor.h common_functions.h cuda_device_runtime_api.h cuda_occupancy.h cuda_profiler_api.h
  device_atomic_functions.h device_functions.h device_launch_parameters.h device_types.h driver_functions.h host_config.h
  math_functions.h sm_20_atomic_functions.h sm_20_intrinsics.h sm_30_intrinsics.h sm_32_intrinsics.h sm_35_intrinsics.h
  sm_60_atomic_functions.h sm_61_intrinsics.h texture_fetch_functions.h texture_indirect_functions.h vector_functions.h)
write_headers("#include <cuda.h>" cudaTypedefs.h)
write_headers("#include <cuda_pipeline.h>" cuda_pipeline_primitives.h)

write_headers("#include <nvToolsExt.h>" nvToolsExtCuda.h nvToolsExtCudaRt.h nvtx3/nvToolsExt.h nvtx3/nvToolsExtCuda.h nvtx3/nvToolsExtCudaRt.h)
write_headers("#error \"heddle cannot simulate the vendor library of <@name@>\""
  cublas.h cublas_v2.h cublasLt.h cudnn.h cufft.h cufftXt.h curand.h curand_kernel.h cusolverDn.h cusolverSp.h cusparse.h
  cusparse_v2.h cutensor.h nccl.h npp.h nvjpeg.h nvrtc.h)
write_headers("#error \"heddle cannot simulate graphics interoperability, which <@name@> is for\"" cuda_gl_interop.h cuda_egl_interop.h)

install(DIRECTORY "${PROJECT_BINARY_DIR}/include/heddle" "${cuda}" DESTINATION include)
