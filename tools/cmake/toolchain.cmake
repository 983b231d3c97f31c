# Builds a project that enables the CUDA language with heddle in place of nvcc: cmake --toolchain <this file>
get_filename_component(HEDDLE_ROOT_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/cuda")
set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "${CMAKE_CURRENT_LIST_DIR}/cuda/rules.cmake")
# CMake looks here first, even if the project replaces the module path.
if(CMAKE_FIND_PACKAGE_REDIRECTS_DIR)
  foreach(package CUDA CUDAToolkit)
    file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}Config.cmake" "include([[${CMAKE_CURRENT_LIST_DIR}/cuda/Find${package}.cmake]])\n")
    file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}ConfigVersion.cmake" "set(PACKAGE_VERSION 13.0.0)\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
  endforeach()
endif()
list(PREPEND CMAKE_LIBRARY_PATH "${HEDDLE_ROOT_DIRECTORY}/lib/heddle/toolkit/lib64")
set(heddle_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_CUDA_COMPILER "${HEDDLE_ROOT_DIRECTORY}/bin/heddle-cc" CACHE FILEPATH "The CUDA compiler" FORCE)
# A program that the host's compiler links may name a vendor library's functions too.
foreach(language C CXX)
  set(CMAKE_${language}_LINKER_LAUNCHER "${CMAKE_CUDA_COMPILER}" --link-with)
endforeach()
