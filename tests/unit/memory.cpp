#include "memory/memory.h"

#include <gtest/gtest.h>

namespace heddle {
namespace {

TEST(Allocations, LieInTheirOwnAreas) {
  Memory memory;
  EXPECT_TRUE(inArea(Area::Global, memory.allocations.allocate(8, MemoryKind::Device)->base));
  EXPECT_TRUE(inArea(Area::Heap, memory.allocations.allocate(8, MemoryKind::Heap)->base));
  EXPECT_FALSE(windows().writable.holds(memory.allocations.allocate(8, MemoryKind::Constant)->base));
  EXPECT_EQ(memory.allocations.allocate(SIZE_MAX, MemoryKind::Device), nullptr);
}

TEST(Allocations, AreRememberedOnceFreed) {
  Memory memory;
  Allocation& first = *memory.allocations.allocate(100, MemoryKind::Device);
  const Address base = first.base;
  EXPECT_EQ(memory.allocations.holding(base + 100), nullptr);
  memory.allocations.release(first);
  EXPECT_NE(memory.allocations.allocate(100, MemoryKind::Device)->base, base);
  EXPECT_TRUE(memory.allocations.nearest(base + 4)->freed);
}

TEST(Shadow, EndsWithTheLastByteAndKeepsUnsetBytesWhenPacked) {
  Memory memory;
  const Address base = memory.allocations.allocate(10, MemoryKind::Device)->base;
  memory.paintUnset(base, 10);
  EXPECT_TRUE(Shadow::isMemory(base + 9));
  EXPECT_FALSE(Shadow::isMemory(base + 10));
  memory.shadow.split(*cellAt(base + 4)).bytes[1] = {stampAt(9) | 7, 0};
  memory.shadow.collect(8, [](Cell&) {});
  EXPECT_NE(cellAt(base + 4)->first, kSplit);
  EXPECT_EQ(Shadow::unsetBytes(base + 3, 4), 0b1011U);
  EXPECT_EQ(Shadow::splitOf(memory.shadow.wordAt(base + 4, 8)).bytes[1].first, stampAt(9) | 7);
}

}  // namespace
}  // namespace heddle
