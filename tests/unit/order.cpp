#include <gmock/gmock.h>

#include "order/covering.h"

namespace heddle {
namespace {

class Witnesses : public testing::Test {
 protected:
  Witnesses() {
    operations.begin(launch);
    for (std::uint32_t block = 0; block < starts.size(); ++block) starts[block] = operations.takeChunk(*launch, block);
  }
  Stamp by(unsigned block, Stamp rank, Time later = 0) const {
    return stampAt(starts[block] + later) | rank << kThreadShift;
  }

  const std::shared_ptr<Operation> launch = std::make_shared<Operation>();
  Operations operations;
  const Covering covering{operations};
  std::array<Time, 3> starts{};
};

TEST_F(Witnesses, CoverOnlyWhereTheyCannotOrderEachOther) {
  EXPECT_EQ(covering.roleOf(by(0, 0), by(0, 0)), kWitness);
  EXPECT_EQ(covering.roleOf(by(0, 0), by(0, 1)), kCoversEpoch);
  EXPECT_EQ(covering.roleOf(by(0, 0), by(1, 0)), kCoversLaunch);
  launch->reach = Distance::Warp;
  EXPECT_EQ(covering.roleOf(by(0, 0), by(0, 1)), kWitness);
  EXPECT_EQ(covering.roleOf(by(0, 0), by(0, 32)), kCoversEpoch);
  launch->reach = Distance::Launch;
  EXPECT_EQ(covering.roleOf(by(0, 0), by(1, 0)), kWitness);
  EXPECT_EQ(covering.roleOf(by(0, 0), by(0, 1), true), kCoversEpoch);
}

TEST_F(Witnesses, DoNotCoverALaterEpochOrAnotherBlock) {
  operations.close(starts[0], starts[0] + 1);
  EXPECT_TRUE(covering.covers(kCoversEpoch, by(0, 1), by(0, 5)));
  EXPECT_FALSE(covering.covers(kCoversEpoch, by(0, 1), by(0, 5, 1)));
  EXPECT_FALSE(covering.covers(kCoversEpoch, by(0, 1), by(1, 5)));
  EXPECT_FALSE(covering.covers(kCoversEpoch, by(1, 1), by(0, 5)));
  EXPECT_FALSE(covering.covers(kCoversEpoch, by(1, 1), by(2, 5)));
}

TEST_F(Witnesses, AreThinnedToAPairUnlessFencesMayTellThemApart) {
  const std::vector all{by(0, 0), by(0, 1), by(1, 0), by(2, 0), by(2, 7)};
  std::vector<Stamp> thinned = all;
  covering.thin(thinned);
  EXPECT_THAT(thinned, testing::ElementsAre(by(1, 0), by(2, 7)));
  launch->reach = Distance::Launch;
  covering.thin(thinned = all);
  EXPECT_EQ(thinned, all);
}

TEST_F(Witnesses, SettleOnlyOnceTheirOperationHasEnded) {
  operations.settle([](const Operation&) { return true; });
  EXPECT_LE(operations.floor(), starts[0]);
  launch->ended = true;
  operations.settle([](const Operation&) { return true; });
  EXPECT_GT(operations.floor(), starts[2]);
}

}  // namespace
}  // namespace heddle
