#include <gmock/gmock.h>

#include "handmade.h"
#include "schedule/strategy.h"

namespace heddle {
namespace {

struct Started {
  Started(const Handmade& kernel, Memory& memory, BlockPool& pool, const Plan& plan = {})
      : scheduler(makeScheduler(plan)), launch(kernel.spec, memory, pool) {
    launch.follow(scheduler->schedulerFor(launch), *scheduler);
  }
  std::unique_ptr<RunScheduler> scheduler;
  Launch launch;
};

class Launches : public testing::Test {
 protected:
  // The order in which the threads of two blocks take their steps.
  std::vector<std::uint32_t> orderUnder(const Plan& plan, std::int64_t budget) {
    std::vector<std::uint32_t> order;
    const Handmade kernel(2, 40, [&](Launch& launch, Thread& thread) {
      for (int i = 0; i < 6; ++i) {
        takeStep(launch);
        order.push_back(thread.block->id * 100 + thread.rank);
        if (i == 2) launch.barriers().arrive(&kSite, true);
      }
    });
    Started started(kernel, memory, pool, plan);
    while (started.launch.run(budget) == Progress::Paused) ++pauses;
    return order;
  }

  Memory memory;
  BlockPool pool;
  int pauses = 0;
};

TEST_F(Launches, DoTheSameWhereverTheyPause) {
  for (const Plan& plan :
       {Plan{}, Plan{{}, kRandom, {1}}, Plan{{}, kRandom, {2}}, Plan{{.lockstep = true}, kRandom, {3}}}) {
    const std::vector<std::uint32_t> whole = orderUnder(plan, kUnlimitedSteps);
    ASSERT_EQ(whole.size(), 480U);
    for (const int budget : {1, 7, 100}) EXPECT_EQ(orderUnder(plan, budget), whole);
  }
  EXPECT_GT(pauses, 400);
}

TEST_F(Launches, FollowTheirSeeds) {
  EXPECT_NE(orderUnder({{}, kRandom, {1}}, kUnlimitedSteps), orderUnder({{}, kRandom, {2}}, kUnlimitedSteps));
}

TEST_F(Launches, TakeTurnsWithEachOther) {
  int turn = 0;
  const auto player = [&](int parity) {
    return [&turn, parity](Launch& launch, Thread&) {
      for (; turn < 10; takeStep(launch)) turn += turn % 2 == parity ? 1 : 0;
    };
  };
  const Handmade even(1, 1, player(0));
  const Handmade odd(1, 1, player(1));
  Started first(even, memory, pool);
  Started second(odd, memory, pool);
  int rounds = 0;
  for (; turn < 10 && rounds < 100; ++rounds) {
    first.launch.run(50);
    second.launch.run(50);
  }
  EXPECT_EQ(rounds, 5);
}

TEST_F(Launches, StallWhenNobodyCanRun) {
  Handmade kernel(1, 2, [](Launch& launch, Thread& thread) {
    if (thread.rank == 0) return launch.barriers().arrive(&kSite, true);
    thread.meeting = {.op = WarpOp::Sync, .mask = 3};
    launch.warpOps().meet(&kSite);
  });
  kernel.spec.features = kUsesWarpOps;
  EXPECT_EQ(Started(kernel, memory, pool).launch.run(kUnlimitedSteps), Progress::Stalled);
}

}  // namespace
}  // namespace heddle
