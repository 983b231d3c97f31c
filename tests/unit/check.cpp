#include <gmock/gmock.h>

#include "handmade.h"
#include "search/run.h"

namespace heddle {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Checkers : public testing::Test {
 protected:
  Checkers() {
    device.follow(run);
    for (Site* site : {&read, &write}) device.memory().sites.add(*site);
  }

  std::vector<Kind> kindsFrom(std::uint32_t blocks, const std::function<void(Launch&, Thread&)>& body) {
    const Handmade kernel(blocks, 2, body);
    const Baton baton(device.threads());
    device.streams().enqueue(device.streams().legacy(0),
                             {"launch", {}, [&] { device.execute(kernel.spec); }, cudaGraphNodeTypeKernel},
                             device.threads().release());
    device.drain();
    std::vector<Kind> kinds;
    for (const Finding& finding : run.conclude().findings) kinds.push_back(finding.kind);
    run.log.clear();
    return kinds;
  }

  // Thread 0 writes the word, and then thread 1 reads it.
  auto handOver(bool withBarrier) {
    return [this, withBarrier](Launch& launch, Thread& thread) {
      if (thread.rank == 0) launch.loadStore().write(write, word, {1 + thread.block->id}, {});
      if (withBarrier) launch.barriers().arrive(&kSite, true);
      if (thread.rank == 1) launch.loadStore().read(read, word);
    };
  }

  Device device;
  heddle::Run run{{}, device};
  Site read{.frame = &kFrame, .size = 4, .alignment = 4, .action = Action::Read};
  Site write{.frame = &kFrame, .size = 4, .alignment = 4, .action = Action::Write};
  const Address word = device.allocations().allocate(4, MemoryKind::Device)->base;
};

TEST_F(Checkers, TakeABarrierToOrderOnlyItsBlock) {
  EXPECT_THAT(kindsFrom(1, handOver(true)), IsEmpty());
  EXPECT_THAT(kindsFrom(1, handOver(false)), ElementsAre(Kind::DataRace));
  EXPECT_THAT(kindsFrom(2, handOver(true)), testing::Contains(Kind::DataRace));
}

TEST_F(Checkers, TakeNothingToOrderAReadOnlyLoad) {
  read.flags = kReadOnly;
  EXPECT_THAT(kindsFrom(1, handOver(true)), ElementsAre(Kind::DataRace));
}

TEST_F(Checkers, KnowTheLastByte) {
  EXPECT_THAT(kindsFrom(1, [&](Launch& launch, Thread&) { launch.loadStore().read(read, word + 4); }),
              ElementsAre(Kind::OutOfBounds));
}

TEST_F(Checkers, LetAnUnsetValueBeCopiedButNotComputedAndStored) {
  const auto storesBack = [&](bool computes) {
    return [this, computes](Launch& launch, Thread& thread) {
      if (thread.rank != 0) return;
      launch.loadStore().read(read, word);
      const Origin origin = __heddle_running.carried[0].origin;
      launch.loadStore().write(write, word, {}, {15, computes ? computed(origin) : origin});
    };
  };
  EXPECT_THAT(kindsFrom(1, storesBack(false)), IsEmpty());
  EXPECT_THAT(kindsFrom(1, storesBack(true)), ElementsAre(Kind::UninitializedRead));
}

}  // namespace
}  // namespace heddle
