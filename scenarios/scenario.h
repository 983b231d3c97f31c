// What the scenarios share. Each prints "ok" or "wrong", and the patch beside it mends it.
#pragma once
#include <cstdio>

template <class T, class Value>
T* managed(int count, Value valueAt) {
  T* values = nullptr;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; ++i) values[i] = valueAt(i);
  return values;
}

inline int verdict(bool right) {
  std::puts(right ? "ok" : "wrong");
  return right ? 0 : 1;
}

template <class T, class Value>
int verdict(const T* values, int count, Value expected) {
  bool right = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; i < count; ++i) right = right && values[i] == static_cast<T>(expected(i));
  return verdict(right);
}
