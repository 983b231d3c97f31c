// What one run of a body finds, in a form that is short to state.
#pragma once
#include <heddle/gtest.h>

#include <array>
#include <string>

inline constexpr std::array kEngines{heddle::Engine::Scalar, heddle::Engine::AlwaysWide};

// Each error's kind, and each warning's with a question mark, separated by spaces.
inline std::string verdictOf(const heddle::Report& report) {
  std::string verdict;
  for (const heddle::Finding& finding : report.findings) {
    verdict += verdict.empty() ? "" : " ";
    verdict += std::string(name(finding.kind)) + (finding.severity == heddle::Severity::Error ? "" : "?");
  }
  return verdict;
}

inline std::string verdictOn(const heddle::Body& body, const heddle::Schedule& schedule = {}) {
  return verdictOf(heddle::run(schedule, body));
}

// For a kernel that takes 1024 ints, which start as zeros, and a number that the compiler cannot see.
inline heddle::Body launchOf(void (*kernel)(int*, int), int number, unsigned threads, unsigned blocks) {
  return [=] {
    const heddle::Buffer<int> words(1024, 0);
    kernel<<<blocks, threads>>>(words.get(), number);
    cudaDeviceSynchronize();
  };
}

inline std::string verdictOn(void (*kernel)(int*, int), int number, unsigned threads = 1, unsigned blocks = 1) {
  return verdictOn(launchOf(kernel, number, threads, blocks));
}

// It has both verdicts if they differ.
inline std::string verdictOfBothEngines(const heddle::Body& body) {
  const std::string scalar = verdictOn(body);
  const std::string wide = verdictOn(body, {.engine = heddle::Engine::AlwaysWide});
  return scalar == wide ? scalar : "scalar: " + scalar + "; wide: " + wide;
}

inline std::string verdictOfBothEngines(void (*kernel)(int*, int), int number, unsigned threads = 1,
                                        unsigned blocks = 1) {
  return verdictOfBothEngines(launchOf(kernel, number, threads, blocks));
}

template <class Kernel>
const char* nameOf(Kernel kernel) {
  const char* name = "";
  return cudaFuncGetName(&name, reinterpret_cast<const void*>(kernel)) == cudaSuccess ? name : "?";
}
