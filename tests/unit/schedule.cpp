#include <rapidcheck/gtest.h>

#include <set>

#include "base/refusal.h"
#include "schedule/script.h"

namespace heddle {
namespace {

TEST(Strategies, HaveNumbersOfTheirOwn) {
  std::set<StrategyId> ids;
  for (const StrategyKind* kind : strategyKinds()) EXPECT_TRUE(ids.insert(kind->id).second);
  EXPECT_EQ(samplingStrategy("random").id, kRandom);
  EXPECT_THROW(samplingStrategy("script"), BadInput);
  EXPECT_EQ(makeScheduler({{}, kRandom, {}}), nullptr);
}

using Rows = std::vector<std::array<std::uint32_t, 7>>;
using Choices = decltype(Script::choices);

RC_GTEST_PROP(Scripts, SurviveBeingAPlan, (const Rows& rows, const Choices& choices)) {
  Script script{{}, choices};
  for (const auto& row : rows) script.switches.push_back({{row[0], row[1], row[2]}, row[3], {row[4], row[5], row[6]}});
  const Plan plan = script.toPlan({});
  RC_ASSERT(Script::from(plan.numbers).value_or(Script{}).toPlan({}) == plan);
}

}  // namespace
}  // namespace heddle
