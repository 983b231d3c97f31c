// What one run of a body finds, in a form that is short to state.
#pragma once
#include <heddle/gtest.h>

#include <string>

// Each error's kind, and each warning's with a question mark, separated by spaces.
inline std::string verdictOn(const heddle::Body& body, const heddle::Schedule& schedule = {}) {
  std::string verdict;
  for (const heddle::Finding& finding : heddle::run(schedule, body).findings) {
    verdict += verdict.empty() ? "" : " ";
    verdict += std::string(name(finding.kind)) + (finding.severity == heddle::Severity::Error ? "" : "?");
  }
  return verdict;
}

// For a kernel that takes 1024 ints, which start as zeros, and a number that the compiler cannot see.
inline std::string verdictOn(void (*kernel)(int*, int), int number, unsigned threads = 1, unsigned blocks = 1) {
  return verdictOn([=] {
    const heddle::Buffer<int> words(1024, 0);
    kernel<<<blocks, threads>>>(words.get(), number);
    cudaDeviceSynchronize();
  });
}
