// heddle for GoogleTest. Including this makes any finding fail the test that caused it.
// Under nvcc, a HEDDLE_TEST is a plain TEST that runs once on the GPU.
#pragma once
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#if defined(__NVCC__) && !defined(__HEDDLE__)

#include "buffer.h"

#define HEDDLE_TEST(suite, name, ...)                \
  static void heddle_body_##suite##_##name();        \
  TEST(suite, name) {                                \
    heddle_body_##suite##_##name();                  \
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess); \
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);      \
  }                                                  \
  static void heddle_body_##suite##_##name()

#else

#include <gtest/gtest-spi.h>

#include "heddle.h"

// The body runs under many schedules, until one fails. Fields of heddle::Search may follow the name:
//   HEDDLE_TEST(Lock, Counts, .strategy = heddle::Strategy::Exhaustive) { ... }
#define HEDDLE_TEST(suite, name, ...)                                                                            \
  static void heddle_body_##suite##_##name();                                                                    \
  TEST(suite, name) { ::heddle::adapter::runTest(::heddle::Search{__VA_ARGS__}, heddle_body_##suite##_##name); } \
  static void heddle_body_##suite##_##name()

namespace heddle {

// Matches a report with an error, or a warning, of this kind.
MATCHER_P(Finds, kind, std::string(negation ? "finds no " : "finds ") + std::string(::heddle::name(kind))) {
  return arg.find(kind) != nullptr;
}
MATCHER(IsClean, negation ? "has an error" : "has no error") { return arg.clean(); }

namespace adapter {

inline void failFor(const Report& report) {
  for (const Finding& finding : report.findings) {
    if (!isFailure(finding) || !finding.cause.empty()) continue;
    if (finding.locations.empty()) {
      ADD_FAILURE() << describe(finding, report);
    } else {
      ADD_FAILURE_AT(finding.locations.back().file.c_str(), static_cast<int>(finding.locations.back().line))
          << describe(finding, report);
    }
  }
}

// A failed expectation becomes a finding of its schedule, so that it is reported once, with a token.
inline void runTest(Search search, void (*body)()) {
  search.failFast = true;
  bool skipped = false;
  const Report report = exploreOrReplay(search, [&] {
    testing::TestPartResultArray results;
    if (!skipped) {
      const testing::ScopedFakeTestPartResultReporter intercept(
          testing::ScopedFakeTestPartResultReporter::INTERCEPT_ALL_THREADS, &results);
      body();
    }
    for (int i = 0; i < results.size(); ++i) {
      const testing::TestPartResult& result = results.GetTestPartResult(i);
      skipped = skipped || result.skipped();
      if (result.failed())
        fail(result.summary(), result.file_name() != nullptr ? result.file_name() : "", result.line_number());
    }
  });
  failFor(report);
  record(report);
  if (skipped) GTEST_SKIP();
}

class GoogleTestListener : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override { install(); }
  void OnTestStart(const testing::TestInfo& test) override {
    const std::string name = std::string(test.test_suite_name()) + "." + test.name();
    beginTest(name, "--gtest_filter=" + name);
  }
  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) recordSuspect();
    failFor(endTest());
  }
};

inline const bool kListening = (testing::UnitTest::GetInstance()->listeners().Append(new GoogleTestListener), true);

}  // namespace adapter
}  // namespace heddle

#endif
