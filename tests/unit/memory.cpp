#include "memory/memory.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/addresses.h"
#include "memory/host_heap.h"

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

// The blocks are small and large, and lie on both sides of an edge between two zones.
RC_GTEST_PROP(HostHeap, FindsTheLiveBlockOfAnyAddress, ()) {
  std::vector<Range> blocks;
  Address next = (Address{1} << 46) - 16 * *rc::gen::inRange<Address>(0, 10000);
  for (int i = 0; i < 8; ++i) {
    blocks.push_back({next, *rc::gen::element<Address>(1, 16, 100, 32767, 32768, 32769, 70000)});
    next = roundUp(blocks.back().end() + 1, 16);
  }
  const unsigned freed = *rc::gen::inRange(0U, 256U);
  for (const Range block : blocks) host_heap::add(block);
  forEachBit(freed, [&](unsigned index) { host_heap::remove(blocks[index].begin); });

  host_heap::watchFrom(~Address{0});  // so that none lies below the break
  std::vector<Range> found;
  std::vector<Range> expected;
  for (unsigned index = 0; index < blocks.size(); ++index) {
    const Range block = blocks[index];
    for (const Address address : {block.begin, block.begin + block.size / 2, block.end() - 1, block.end()}) {
      found.push_back(host_heap::blockAt(address).value_or(Range{}));
      expected.push_back((freed >> index & 1) == 0 && block.holds(address) ? block : Range{});
    }
  }
  host_heap::watchFrom(0);
  for (const Range block : blocks) host_heap::remove(block.begin);
  RC_ASSERT(found == expected);
}

}  // namespace
}  // namespace heddle
