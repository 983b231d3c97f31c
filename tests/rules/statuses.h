// Prints what calls return, alike under nvcc and heddle.
#pragma once
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <curand.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

struct Answer {
  Answer(cudaError_t error) : text(error == cudaSuccess ? "ok" : cudaGetErrorName(error) + std::strlen("cudaError")) {}
  Answer(CUresult result) {
    const char* name = nullptr;
    cuGetErrorName(result, &name);
    text = result == CUDA_SUCCESS ? "ok" : name + std::strlen("CUDA_ERROR_");
  }
  Answer(cublasStatus_t status)
      : text(status == CUBLAS_STATUS_SUCCESS ? "ok" : cublasGetStatusName(status) + std::strlen("CUBLAS_STATUS_")) {}
  Answer(nvrtcResult result)
      : text(result == NVRTC_SUCCESS ? "ok" : nvrtcGetErrorString(result) + std::strlen("NVRTC_ERROR_")) {}
  Answer(std::string text) : text(std::move(text)) {}
  Answer(const char* text) : text(text != nullptr ? text : "null") {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>>>
  Answer(Number number) : text(std::to_string(static_cast<long long>(number))) {}

  std::string text;
};

inline void say(std::initializer_list<Answer> answers) {
  for (const Answer& answer : answers) std::printf("%s ", answer.text.c_str());
  std::fflush(stdout);
}
