# What stands in for the files of a CUDA toolkit.

# The libraries that programs load by name. Each is a filter: it has the names for a linker to find, and the loader takes their
# code from libheddle.
set(libraries "${HEDDLE_PRIVATE_DIRECTORY}/libraries")
foreach(family cuda cudart nvrtc nvJitLink cublas cublasLt curand)
  add_custom_command(OUTPUT ${family}_names.c DEPENDS heddle list_names.cmake VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:heddle>" -DFAMILY=${family}
            -P "${CMAKE_CURRENT_SOURCE_DIR}/list_names.cmake")
  add_library(names_of_${family} OBJECT ${family}_names.c)
  set_target_properties(names_of_${family} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()
foreach(name cuda.so cuda.so.1 cudart.so cudart.so.13 nvrtc.so nvrtc.so.12 nvrtc.so.13 nvJitLink.so.12 nvJitLink.so.13
             cublas.so.12 cublas.so.13 cublasLt.so.12 cublasLt.so.13 curand.so.10 cuda_older.so)
  string(REGEX REPLACE "[.].*" "" family ${name})
  if(family STREQUAL cuda_older)
    add_library(stand_in_${name} MODULE older_driver.c)
  else()
    add_library(stand_in_${name} MODULE $<TARGET_OBJECTS:names_of_${family}>)
    target_link_options(stand_in_${name} PRIVATE LINKER:--filter=libheddle.so)
  endif()
  set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX "" LIBRARY_OUTPUT_DIRECTORY "${libraries}"
                        INSTALL_RPATH "$ORIGIN/../.." BUILD_WITH_INSTALL_RPATH ON)
  # A program that was linked with NVIDIA's asks for a version of the same name.
  file(CONFIGURE OUTPUT ${name}.map CONTENT "lib${name} { global: *; };\n")
  target_link_options(stand_in_${name} PRIVATE -nostdlib LINKER:--no-as-needed,-soname,lib${name}
                      "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${name}.map")
  target_link_libraries(stand_in_${name} PRIVATE heddle)
  add_dependencies(heddle_command stand_in_${name})
  install(TARGETS stand_in_${name} DESTINATION lib/heddle/libraries)
endforeach()

file(MAKE_DIRECTORY "${libraries}")
file(CREATE_LINK ../../libheddle.so "${libraries}/libheddle.so" SYMBOLIC)
install(FILES "${libraries}/libheddle.so" DESTINATION lib/heddle/libraries)

# A folder in the shape of a toolkit, for build files that find their way from its root. Each library is libheddle.
set(toolkit "${HEDDLE_PRIVATE_DIRECTORY}/toolkit")
file(MAKE_DIRECTORY "${toolkit}/bin" "${toolkit}/lib64")
file(CREATE_LINK ../../../../bin/heddle "${toolkit}/bin/nvcc" SYMBOLIC)
foreach(compiler clang clang++)
  if(IS_ABSOLUTE "${HEDDLE_LLVM_TOOLS}")
    file(CREATE_LINK "${HEDDLE_LLVM_TOOLS}/${compiler}" "${toolkit}/bin/${compiler}" SYMBOLIC)
  else()
    file(CREATE_LINK "../../../../${HEDDLE_LLVM_TOOLS}/${compiler}" "${toolkit}/bin/${compiler}" SYMBOLIC)
  endif()
endforeach()
file(CREATE_LINK ../../../include/heddle-cuda "${toolkit}/include" SYMBOLIC)
foreach(name cublas cublasLt cuda cudadevrt cudart cufft cufftw culibos cupti curand cusolver cusparse nppc nppial nppicc
             nppidei nppif nppig nppim nppist nppisu nppitc npps nvidia-ml nvJitLink nvToolsExt nvjpeg nvml nvrtc nvvm
             c10_cuda torch_cuda)
  file(CREATE_LINK ../../../libheddle.so "${toolkit}/lib64/lib${name}.so" SYMBOLIC)
endforeach()
install(DIRECTORY "${toolkit}" DESTINATION lib/heddle)
