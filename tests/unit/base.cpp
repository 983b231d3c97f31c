#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/library_paths.h"
#include "base/log.h"
#include "base/options.h"
#include "base/refusal.h"
#include "base/text.h"
#include "base/words.h"

namespace heddle {
namespace {

TEST(Options, KeepTheOutputsPastABadValue) {
  Options options{.verb = kExplore};
  EXPECT_THROW(parseOptions(options, {"--jobs", "0", "--report", "r.json", "program"}), BadInput);
  EXPECT_EQ(options.outputs.json, "r.json");
}

TEST(Options, BelongToTheirVerbs) {
  Options search{.verb = kExplore};
  parseOptions(search, {"--shard", "4/4", "--warps", "lockstep", "program", "--", "--sms"});
  EXPECT_EQ(search.shard.index, 0U);
  EXPECT_TRUE(search.machine.lockstep);
  EXPECT_THAT(search.arguments, testing::ElementsAre("--sms"));
  Options run;
  EXPECT_THROW(parseOptions(run, {"--shard", "1/4", "program"}), BadInput);
}

TEST(LibraryPaths, AreJudgedByTheirStart) {
  EXPECT_TRUE(isLibraryPath("/work", "/usr/include/stdio.h"));
  EXPECT_TRUE(isLibraryPath("", "/<heddle>/cub/cub.cuh"));
  EXPECT_FALSE(isLibraryPath("/home/sysroot/usr/include", "kernel.cuh"));
  EXPECT_FALSE(isLibraryPath("/usr/include", "../../home/lib/gcc/kernel.cu"));
  EXPECT_FALSE(isLibraryPath("/project", "sysdeps/csu/<heddle>/kernel.cu"));
}

TEST(Log, DescribesOnceAndNamesTheRacesOfWhatItHeld) {
  Log log;
  int described = 0;
  const auto describe = [&] { return Finding{.message = std::to_string(++described)}; };
  const std::uint32_t unset = log.add(keyAt(Kind::UninitializedRead, &log), describe);
  log.holdFor(unset, &described);
  log.add(keyAt(Kind::UninitializedRead, &log), describe);
  const std::uint32_t race = log.add(keyAt(Kind::DataRace, &log), describe);
  log.blame(&described, race);
  log.releaseHeld();
  EXPECT_EQ(described, 2);
  EXPECT_EQ(log.findings()[unset].count, 2U);
  EXPECT_THAT(log.findings()[unset].causes, testing::ElementsAre(race));
}

RC_GTEST_PROP(Words, SurviveQuoting, (const std::vector<std::string>& words)) {
  std::string line;
  for (const std::string& word : words) line += quoteWord(word) + ' ';
  RC_ASSERT(splitWords(line) == words);
}

RC_GTEST_PROP(Text, IsPrintableOnceAndForAll, (const std::string& bytes)) {
  const std::string safe = printable(bytes);
  RC_ASSERT(printable(safe) == safe);
  RC_ASSERT(safe.find('\x1b') == std::string::npos);
}

}  // namespace
}  // namespace heddle
