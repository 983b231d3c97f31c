// How a function of the driver API is made. Most pass their arguments on to a twin in the runtime, which has the same
// layouts and nearly the same error codes.
#pragma once
#include "api/api.h"
#include "detail/driver_api.h"

namespace heddle::driver {

enum Needs : std::uint8_t { kNothing, kInit, kContext };

// For as long as it lives, the runtime makes no context current, and its last error is not touched.
class Entry {
 public:
  explicit Entry(Needs needs);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  cudaError_t lacks = cudaSuccess;

 private:
  HostThread& thread_ = hostThread();
  const cudaError_t lastError_ = thread_.lastError;
  const bool wasInDriver_ = std::exchange(thread_.isInDriver, true);
};

CUresult resultFor(cudaError_t error);
constexpr cudaError_t errorFor(CUresult result) { return static_cast<cudaError_t>(result); }

// Between a type of the driver's and its twin.
template <class To, class From>
To as(From from) {
  if constexpr (std::is_class_v<To>) {
    return std::bit_cast<To>(from);
  } else {
    return (To)from;  // NOLINT: it may be a pointer, a number or an enumeration
  }
}

// The body may take fewer arguments than the function.
template <class... Wanted, class... Given>
[[gnu::always_inline]] inline cudaError_t pass(cudaError_t (*body)(Wanted...), Given... given) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) __attribute__((always_inline)) {
    return body(as<Wanted>(std::get<Index>(std::tie(given...)))...);
  }(std::index_sequence_for<Wanted...>());
}

template <auto Body, Needs Need, class... Given>
CUresult plain(Given... given) {
  const Entry entry(Need);
  return resultFor(entry.lacks != cudaSuccess ? entry.lacks : pass(Body, given...));
}

template <auto Body, Needs Need, class... Given>
CUresult perThread(Given... given) {
  const bool before = std::exchange(hostThread().defaultIsPerThread, true);
  const CUresult result = plain<Body, Need>(given...);
  hostThread().defaultIsPerThread = before;
  return result;
}

template <auto Body, Needs Need, class... Given>
void* formOf(bool isPerThread, CUresult (* /*declared*/)(Given...)) {
  return reinterpret_cast<void*>(isPerThread ? perThread<Body, Need, Given...> : plain<Body, Need, Given...>);
}

// Each row of the header's table has one of these, which exports.cpp finds.
#define HEDDLE_FINDER(name, parameters) void* find##name(bool isPerThread);
__HEDDLE_DRIVER_CALLS(HEDDLE_FINDER, HEDDLE_FINDER)
#undef HEDDLE_FINDER

#define HEDDLE_DRIVER(name, needs, ...)          \
  constexpr auto kBodyOf##name = +(__VA_ARGS__); \
  void* find##name(bool isPerThread) { return formOf<kBodyOf##name, needs>(isPerThread, decltype(&cu##name){}); }
// For a function whose twin has the same name.
#define HEDDLE_TWIN(name) HEDDLE_DRIVER(name, kContext, cuda##name)
// The same, where a handle says which context is meant.
#define HEDDLE_ANYWHERE(name) HEDDLE_DRIVER(name, kInit, cuda##name)

}  // namespace heddle::driver
