// What a unit notices as it simulates. A checker makes the findings.
#pragma once
#include <optional>
#include <variant>

#include "abi/cell.h"

namespace heddle {

struct Block;

namespace misuse {

// The running thread has come to an mbarrier.
struct Mbarrier {
  enum class State : std::uint8_t { NotShared, AnotherBlocks, Uninitialised, Invalidated, Overwritten };
  const Site& site;
  Address barrier;
  State state;
};
struct UnreleasedInit {
  const Site& site;
  Address barrier;
  Stamp init;
};
struct TooManyArrivals {
  const Site& site;
  Address barrier;
  std::uint64_t count;
  std::uint32_t pending;
};
// It may end a phase before the wait has seen the last one end.
struct OvertakingArrival {
  const Site& site;
  Address barrier;
  const Site& wait;
};
// A copy has come to a phase that was complete without it.
struct TooManyBytes {
  const Site& site;
  Address barrier;
  std::uint64_t phase;
  std::uint64_t expected;
  std::uint64_t delivered;
  const Site* expectedAt;
};
// Of a cp.async, between its start and the wait.
struct ChangedSource {
  const Site& site;
};
struct Wgmma {
  enum class Fault : std::uint8_t { Unfenced, RepeatedColumn, DifferentDescriptors };
  const Site& site;
  Fault fault;
};
struct UnfinishedSum {
  const Site& site;
  const Site& latest;
  bool isCommitted;
};
struct ChangedOperand {
  const Site& site;
  const Site& reader;
};

}  // namespace misuse

using Misuse = std::variant<misuse::Mbarrier, misuse::UnreleasedInit, misuse::TooManyArrivals,
                            misuse::OvertakingArrival, misuse::TooManyBytes, misuse::ChangedSource, misuse::Wgmma,
                            misuse::UnfinishedSum, misuse::ChangedOperand>;

// An mbarrier at which threads wait, in a launch that hangs.
struct AwaitedMbarrier {
  struct Lapped {
    std::uint32_t rank;
    std::uint64_t phases;
  };
  Address barrier;
  const Block& block;
  std::uint64_t phase;
  std::uint32_t pending;   // arrivals
  std::uint64_t expected;  // bytes
  std::uint64_t delivered;
  const Site* expectedAt;
  std::optional<Lapped> lapped;  // a thread that waits now, and has missed some
};

}  // namespace heddle
