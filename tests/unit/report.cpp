#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/refusal.h"
#include "fuzz.h"
#include "report/formats.h"
#include "report/merge.h"
#include "report/suppressions.h"

namespace heddle {
namespace {

Report shard(std::uint64_t index, std::uint64_t of, const std::string& search = "a") {
  return {.schedules = 1, .coverage = Coverage::Complete, .shares = {{search, of, {index}}}};
}

Finding race() {
  return {.message = "race",
          .locations = {{{.file = "a.cu", .line = 3}}, {{.file = "a.cu", .line = 4}}},
          .timeline = Timeline{.warps = 2, .releases = {{0, {{{3, 32, 1}}, {{4, 32, 2}}}}}, .marks = {{}}}};
}

TEST(Merging, AccountsForEveryShard) {
  EXPECT_TRUE(mergeReports({shard(1, 2), shard(0, 2)}, false).complete());
  EXPECT_THROW(mergeReports({shard(0, 2), shard(0, 2)}, false), BadInput);
  EXPECT_THROW(mergeReports({shard(0, 2), shard(1, 3)}, false), BadInput);
  const Report part = mergeReports({shard(0, 2)}, false);
  EXPECT_THAT(part.refusal, testing::HasSubstr("1/2"));
  EXPECT_FALSE(part.complete());
  EXPECT_TRUE(mergeReports({part, shard(1, 2)}, false).clean());
  EXPECT_FALSE(mergeReports({shard(0, 2), shard(1, 2, "b")}, false).clean());
}

TEST(Merging, CallsNoSampleComplete) { EXPECT_FALSE(mergeReports({shard(0, 1), {.schedules = 5}}, false).complete()); }

TEST(Unfinished, IsNoPassInAnyFormat) {
  for (const Report& one : {Report{.unfinished = "killed"}, Report{.findings = {race()}, .unfinished = "killed"}}) {
    const Report report = mergeReports({one}, false);
    EXPECT_FALSE(report.clean());
    for (const std::string& text :
         {toJson(report), toText(report, {}), toHtml(report, {}), toSarif(report, {}), toJunit(report, {})})
      EXPECT_THAT(text, testing::HasSubstr("killed"));
  }
}

RC_GTEST_PROP(Json, KeepsAnyOutput, (const std::string& bytes)) {
  RC_ASSERT(fromJson(toJson({.outcomes = {{bytes}}})).outcomes.at(0).output == bytes);
}

RC_GTEST_PROP(Json, IsReadAndShownOrRefused, ()) {
  static const std::string sound = toJson({.findings = {race()}, .outcomes = {{"\xff"}}, .shares = {{"a", 2, {1}}}});
  const std::vector<std::string> values{"-1", "4294967295",         "1e99", "null", "[]", "{}", "\"x\"",
                                        "0",  std::string(500, '[')};
  std::string text = sound;
  if (const std::size_t colon = text.find(": ", below(text.size())); below(4) != 0 && colon != std::string::npos) {
    text.replace(colon + 2, text.find_first_of(",\n", colon) - colon - 2, *rc::gen::elementOf(values));
  } else {
    text = mutated(text, values);
  }
  try {
    const Report report = mergeReports({fromJson(text)}, false);
    RC_ASSERT(toJson(fromJson(toJson(report))) == toJson(report));
    RC_ASSERT((toHtml(report, {}) + toSarif(report, {}) + toJunit(report, {})).size() < 100'000U);
  } catch (const BadInput& refusal) {
    RC_ASSERT(std::string(refusal.what()).size() > 10U);
  }
}

RC_GTEST_PROP(Suppressions, AreReadOrRefusedByLine, ()) {
  const int file = scratchFile();
  writeAll(file, mutated("version 1\ndata-race file=a.cu:3 file=a.cu:4 # known\n* kernel='k<*>' variable=tile\n",
                         {"=", ":", "'", "\\", "\r", "[", "99999999999", "file=", " #", "\n"}));
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  Suppressions suppressions;
  try {
    suppressions.read(path);
    const bool accepted = suppressions.accept(race());
    RC_ASSERT(accepted == std::ranges::any_of(suppressions.entries(), &Suppression::used));
  } catch (const BadInput& refusal) {
    RC_ASSERT(std::string(refusal.what()).starts_with(path + ':'));
  }
  close(file);
}

}  // namespace
}  // namespace heddle
