#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/digest.h"
#include "base/refusal.h"
#include "fuzz.h"
#include "schedule/script.h"
#include "search/tally.h"

namespace heddle {
namespace {

const Token kScripted{
    Script{{{{0, 1, 2}, 3, {0, 2, 40}}}, {{4, 1}}}.toPlan({.lockstep = true, .memory = 5}), {7, 9}, Kind::Livelock};

TEST(Tokens, HoldTheirPlan) {
  const Token read = decodeToken(encode(kScripted));
  EXPECT_EQ(read.plan, kScripted.plan);
  EXPECT_EQ(read.identity, kScripted.identity);
  EXPECT_EQ(read.goal, kScripted.goal);
}

TEST(Tokens, OfVersionOneAreNotHeldToTheirProgram) {
  const Token old = decodeToken("h1-qjwxnxj60041gggggg2s16rcbj");
  EXPECT_NO_THROW(requireIdentity(old, {1, 0}));
  EXPECT_THROW(requireIdentity(old, {1, 1}), BadInput);
  EXPECT_THROW(requireIdentity(decodeToken(encode(old)), {1, 0}), BadInput);
}

TEST(Tokens, WhoseFindingDoesNotRecurAreNoPass) {
  Report report;
  judgeReplay(kScripted, report, false);
  EXPECT_THAT(report.refusal, testing::HasSubstr("livelock"));
}

// The damage is done under the check, which is then made right, so that the reader itself is tried.
RC_GTEST_PROP(Tokens, AreReadWholeOrRefused, ()) {
  const std::string sound = encode(kScripted);
  const std::string body = mutated(sound.substr(3, sound.size() - 8), {"0", "1", "3", "z", "zzzzzzzzzzzzzzzf", "g"});
  std::string text = "h5-" + body;
  for (std::uint64_t digest = mixText(4, body), left = 5; left != 0; --left, digest >>= 5)
    text += "0123456789abcdefghjkmnpqrstvwxyz"[digest & 31];
  try {
    const Token token = decodeToken(text);
    RC_ASSERT(decodeToken(encode(token)).plan == token.plan);
  } catch (const BadInput& refusal) {
    RC_ASSERT(std::string(refusal.what()).starts_with("the replay token "));
  }
}

TEST(Tally, LetsOnlyAReportedRaceExplainAnUnsetRead) {
  for (const bool accepted : {false, true}) {
    Location line{{.file = "a.cu", .line = 1}};
    line.accepts = accepted ? 1 << static_cast<unsigned>(Kind::DataRace) : 0;
    std::vector<Finding> findings{{.kind = Kind::UninitializedRead, .locations = {line}, .causes = {1}},
                                  {.locations = {line}}};
    Suppressions none;
    Tally({}, none, false).sift(findings);
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].kind, accepted ? Kind::UninitializedRead : Kind::DataRace);
  }
}

}  // namespace
}  // namespace heddle
