// What a run has learnt of its kernels, which decides the engine of each later launch. None of it depends on the
// machine.
#pragma once
#include <map>
#include <optional>

#include "wide/division.h"

namespace heddle::wide {

// What a kernel has turned out to need. Unlike a precaution, each may change the schedule, or whom a finding cites.
struct Needs {
  // Never 0.
  std::uint64_t key() const {
    std::uint64_t key = std::uint64_t{readsUnset} + 1;
    for (const bool need : {shuffle, sample.has_value(), order, log}) key = 2 * key + (need ? 1 : 0);
    return key;
  }

  std::uint32_t readsUnset = 0;  // as in a WideVariant
  bool shuffle = false;          // the order of its atomics has mattered
  std::optional<Doubt> sample;   // a schedule may change more than a shuffle does
  bool order = false;            // its blocks wait for earlier ones
  bool log = false;              // it has flags, and has had to leave traces
};

struct Experience {
  std::uint64_t heat = 0;
  unsigned failures = 0;  // in a row
  unsigned toSkip = 0;
  Doubt doubt{};  // of the last
  Needs needs;
  bool hasBet = false;  // with no precautions from earlier runs

  // A launch has been tried, and this has kept all its blocks from running wide, or nothing has.
  void note(const std::optional<Doubt>& failure) {
    if (!failure) return void(failures = 0);
    doubt = *failure;
    toSkip = (1U << std::min(failures++, 16U)) - 1;
  }
  std::optional<Doubt> lastFailure() const { return failures != 0 ? std::optional(doubt) : std::nullopt; }
};

// By kernel and shape of block.
template <class Value>
using ByKernel = std::map<std::pair<const Kernel*, Dim>, Value>;

}  // namespace heddle::wide
