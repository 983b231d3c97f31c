// CuPy's header of this name makes a namespace std out of libcu++'s, since NVRTC has none. heddle's has the real one.
#pragma once
#pragma GCC system_header
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>
