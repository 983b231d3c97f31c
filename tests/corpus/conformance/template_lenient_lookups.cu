// Templates that nvcc reads more leniently than the standard does, and its traits for extended lambdas.
#include <type_traits>
#include <vector>

#include "case.h"

struct Cell {
  using Whole = int;
  template <int Factor>
  __device__ int times(int value) const { return Factor * value; }
};
__device__ constexpr int factor() { return 3; }

template <class T>
struct Map {
  struct Base {
    __device__ int slot(T key) const { return key + 1; }
  };
  struct View;
};
template <class T>
struct Map<T>::View : Base {
  __device__ int find(T key) const { return slot(key); }
};

struct Stream { int number; };
template <class T>
struct Sketch {
  template <class Group>
  __device__ constexpr int clear(const Group& group) const { return group.size(); }
  __host__ constexpr int clear(Stream stream) const { return stream.number; }
  __host__ constexpr int estimate() const {
    const std::vector<int> copy(4);
    return static_cast<int>(copy.size());
  }
};
template <class T>
constexpr int clearOf(Sketch<T> sketch) { return sketch.clear(Stream{7}); }

__host__ __device__ constexpr const size_t& least(const size_t& a, const size_t& b) { return a < b ? a : b; }

#ifdef __CUDA_ARCH__
__device__ int onlyOnDevice(Cell) { return 5; }
#endif

template <class T>
struct Bins {
  enum { kCount = 4 };
};
template <class T>
__device__ int countOf(const Bins<T>& bins) {
  int each[bins.kCount];
  return sizeof each / sizeof each[0];
}

template <class C>
__global__ void use(C cell, int* out) {
  out[0] = cell.times<factor()>(C::Whole(2.5));
  out[1] = Map<int>::View().find(countOf(Bins<C>())) + onlyOnDevice(cell) - 5;
  *static_cast<int*>(__builtin_assume_aligned(out + 2, least(sizeof(C) * 4, 16))) = 9;
}

__device__ float halved(int value) { return value / 2.0f; }

int main() {
  int* out = filled(3);
  use<<<1, 1>>>(Cell(), out);
  show("values", out, 3);
  std::printf("%d %d\n", clearOf(Sketch<int>()), Sketch<int>().estimate());
  auto plain = [] {};
  auto onDevice = [] __device__() { return 1; };
  auto onBoth = [] __host__ __device__() { return 1; };
  std::printf("%d%d%d %d%d%d\n", __nv_is_extended_device_lambda_closure_type(decltype(plain)),
              __nv_is_extended_device_lambda_closure_type(decltype(onDevice)),
              __nv_is_extended_device_lambda_closure_type(decltype(onBoth)),
              __nv_is_extended_host_device_lambda_closure_type(decltype(plain)),
              __nv_is_extended_host_device_lambda_closure_type(decltype(onDevice)),
              __nv_is_extended_host_device_lambda_closure_type(decltype(onBoth)));
  std::printf("%d\n", int(std::is_same_v<std::invoke_result_t<decltype(halved), int>, float>));
}
