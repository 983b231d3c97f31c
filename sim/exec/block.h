// A resident block: its threads, its warps and the queue of those that can run.
#pragma once
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/thread.h"
#include "math/tiles.h"

namespace heddle {

struct Warp {
  std::uint32_t live = 0;        // exact only in launches whose threads do not exit quietly
  std::uint32_t waiting = 0;     // at a warp operation
  std::uint32_t converging = 0;  // those of them at __activemask()
  std::uint32_t wantingAll = 0;  // those of them whose mask names every live lane
  std::uint32_t aligned = 0;     // those whose next operation the warp must execute as one
  bool needsAllLanes = false;    // for that
  bool queued = false;           // under lockstep: its first lane stands for it in the queue, or it is stepping
  std::array<std::pair<std::uint64_t, Unset>, 8> mailbox{};
  std::unique_ptr<Tiles> tiles;
};

struct Cluster;

// From these numbers up, a named barrier is that of a tile of cooperative groups, or where the warps of a warpgroup
// meet at a wgmma.
inline constexpr std::uint64_t kTileBarrier = __HEDDLE_TILE_BARRIER;
inline constexpr std::uint64_t kWarpgroupBarrier = 2 * kTileBarrier;
inline constexpr unsigned kNamedBarriers = 16;  // that a program may use

struct NamedBarrier {
  std::uint64_t number = 0;
  std::uint32_t expected = 0;  // threads; 0 for the whole block
  std::uint32_t arrived = 0;
  std::uint32_t arrivedWarps = 0;
  std::uint32_t waitingWarps = 0;
  std::uint32_t voters = 0;
  std::uint32_t votes = 0;
};

struct Block : BlockRegisters {
  explicit Block(std::uint32_t slot) : BlockRegisters{}, slot(slot) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  // Makes room for blocks of this shape. Nothing may be running on the old stacks.
  void reshape(const Dim& shape, std::size_t stackBytes);
  // Makes every thread fresh and ready, in order.
  void start(void (*entry)());

  // Of its slot. The program's pointers start at `sharedPointer` instead.
  Address sharedBase() const { return windows().begin + windows()[Area::Shared].begin + slot * windows().slotSize; }
  Thread& lane(unsigned warp, unsigned lane) { return threads[warp * kWarpSize + lane]; }
  std::uint32_t lanesOf(unsigned warp) const;
  // Those of these lanes that stand earliest in the program's text.
  std::uint32_t earliestLanes(unsigned warp, std::uint32_t among);

  // The ready queue. Under lockstep it holds each warp's first lane, standing for the warp.
  bool hasReady() const { return *next != nullptr; }
  std::span<Thread*> ready() { return {reinterpret_cast<Thread**>(next), end_}; }
  Thread& front() { return *static_cast<Thread*>(*next); }
  Thread& popFront() { return *static_cast<Thread*>(*next++); }
  void pushFront(Thread& thread) {
    if (ready().data() == queue_.data()) recentre();
    *--next = &thread;
  }
  void pushBack(Thread& thread);
  // Empties the queue and returns room for every thread. `refilled` says how much of it was used.
  Thread** refill();
  void refilled(Thread** end);
  void bringToFront(Thread& thread);

  const std::uint32_t slot;
  std::uint32_t id = 0;  // linear, within the grid
  Time epoch = 0;        // the time of its last barrier
  Address sharedPointer = 0;
  std::shared_ptr<Cluster> cluster;  // null unless the launch has clusters
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::size_t stackSize = 0;

  const Site* barrierSite = nullptr;  // where the first thread arrived
  std::uint64_t barrierPath = 0;
  const Site* lastBarrier = nullptr;
  bool diverged = false;
  bool usedBarrierZero = false;             // as a named one
  std::optional<std::uint32_t> divergence;  // the finding of its first
  std::uint32_t votes = 0;
  std::uint32_t lastVotes = 0;
  std::uint32_t lastArrived = 0;
  std::uint32_t atWarpOps = 0;
  std::uint32_t atGridBarrier = 0;
  std::vector<NamedBarrier> namedBarriers;

 private:
  void recentre();

  std::vector<Thread*> queue_;
  Thread** end_ = nullptr;
  char* stacks_ = nullptr;
  std::size_t stacksSize_ = 0;
};

}  // namespace heddle
