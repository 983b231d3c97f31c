#include <gtest/gtest.h>

#include "abi/atomic_ops.h"
#include "abi/cell.h"

namespace heddle {
namespace {

constexpr Stamp by(Time time, Stamp rank) { return stampAt(time) | rank << kThreadShift | 5; }
constexpr Floor kFloor = Floor::at(16);

TEST(InlinedCheck, LetsAWriteFollowOnlyWhatIsSettledOrItsOwn) {
  const auto writes = [](Cell cell) { return tryWrite(cell, by(16, 1), kFloor); };
  EXPECT_TRUE(writes({kNeverWritten, 0}));
  EXPECT_TRUE(writes({by(15, 2), by(15, 3)}));
  EXPECT_TRUE(writes({by(16, 1), by(16, 1)}));
  EXPECT_FALSE(writes({by(16, 2), 0}));
  EXPECT_FALSE(writes({kInitialised, by(16, 2)}));
  EXPECT_FALSE(writes({0, 0}));
  EXPECT_FALSE(writes({kSplit, 0}));
}

TEST(InlinedCheck, KeepsTwoReadersAndThenNoMore) {
  Cell cell{kInitialised, 0};
  for (const Stamp rank : {1, 2, 3}) EXPECT_TRUE(tryWitness(cell, by(16, rank), kFloor, kCoversEpoch));
  EXPECT_EQ(cell.first, by(16, 2) | kCoversEpoch);
  EXPECT_EQ(cell.second, by(16, 1));
  EXPECT_FALSE(tryWitness(cell, by(16, 4) | kAtomic, kFloor, kCoversEpoch));
}

TEST(InlinedCheck, LeavesUnsetBytesToTheFullOne) {
  Cell cell{kNeverWritten, 0};
  EXPECT_FALSE(tryWitness(cell, by(16, 1), kFloor, kCoversEpoch));
}

TEST(Atomics, WrapAndCompareInTheirOwnType) {
  EXPECT_EQ(applyBasicAtomic(AtomicOp::Increment, Type::U32, 7, 7, 0), 0U);
  EXPECT_EQ(applyBasicAtomic(AtomicOp::Min, Type::S32, 1, 0xffffffff, 0), 0xffffffff);
  EXPECT_EQ(applyBasicAtomic(AtomicOp::Min, Type::U32, 1, 0xffffffff, 0), 1U);
}

}  // namespace
}  // namespace heddle
