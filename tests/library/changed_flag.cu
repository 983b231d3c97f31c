// The changed-flag scenario as a property: its launch shape and its schedule shrink together.
#include <heddle/gtest.h>
#include <heddle/rapidcheck.h>

#include "scenarios/changed_flag.h"

namespace {

heddle::Body floodOf(heddle::LaunchShape shape) {
  return [shape] {
    if (!floodIsRight(shape.blocks, shape.threads)) heddle::fail("the flood fill is wrong");
  };
}

TEST(ChangedFlag, ShrinksFromFullSizeToTwoWarps) {
  heddle::LaunchShape smallest;
  std::string token;
  const bool holds = rc::check([&] {
    const heddle::LaunchShape shape = *heddle::launchShapes(kSide * kSide, 16 * kSide);
    const heddle::Report report = heddle::run(*heddle::schedules(), floodOf(shape));
    const heddle::Finding* wrong = report.find(heddle::Kind::ExitStatus);
    if (wrong != nullptr) smallest = shape, token = wrong->replay;
    RC_ASSERT(wrong == nullptr);
  });
  ASSERT_FALSE(holds);
  EXPECT_EQ(smallest.blocks, 1U);
  EXPECT_LE(smallest.threads, 64U);
  const heddle::Report shrunk = heddle::shrink(token, floodOf(smallest));
  EXPECT_LE(shrunk.preemptions, 3U);
  EXPECT_THAT(shrunk.story, testing::Contains(testing::HasSubstr("writes 0 to shared `changed`")));
  EXPECT_THAT(heddle::run({.replay = shrunk.shrunk}, floodOf(smallest)), heddle::Finds(heddle::Kind::ExitStatus));
}

}  // namespace
