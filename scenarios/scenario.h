// What the scenarios share: each takes the name of a variant, and prints "ok" or "wrong".
#pragma once
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

inline std::string chooseVariant(int argc, char** argv, const std::vector<std::string>& variants) {
  std::string list;
  for (const std::string& variant : variants) {
    if (argc < 2 || variant == argv[1]) return variant;
    list += " " + variant;
  }
  std::fprintf(stderr, "there is no variant '%s'; choose one of:%s\n", argv[1], list.c_str());
  std::exit(2);
}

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
