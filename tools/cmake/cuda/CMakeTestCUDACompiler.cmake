# CMake's own test would look for a toolkit's libraries in the compiler's output.
set(CMAKE_CUDA_COMPILER_WORKS TRUE)
