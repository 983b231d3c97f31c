// The shape of a function, with all its inlined calls: where control can go, and what it passes on the way. Help is
// worked out from this, and coverage is counted by it.
#pragma once
#include <span>

#include "abi/probes.h"
#include "abi/tables.h"

namespace heddle {

template <class T>
struct Rows {
  const T* first;
  std::uint64_t count;

  std::span<const T> all() const { return {first, count}; }
};

struct SourceFile {
  const char* name;
  const char* directory;
};

// A basic block. It holds the positions from its own up to the next one's.
struct Stretch {
  std::uint32_t position;
  std::uint32_t firstSuccessor;
  std::uint32_t successorCount;
  std::uint16_t depth;      // in loops
  std::uint16_t isUniform;  // all of a block's threads come here together, or none does
};

enum class Sign : std::uint8_t {
  Statement,  // one could be put in here, before the landmark's line
  LoopEnd,    // likewise, and that line closes a loop
  Barrier,
  NamedBarrier,
  WiderBarrier,  // of a cluster or a grid
  WarpBarrier,
  WarpExchange,
  Fence,
  // These come in this order for one atomic or volatile access.
  Release,
  SetsFlag,
  ReadsFlag,
  Acquire,
  CopyCommit,
  CopyWait,
  ProxyFence,
  DependencyWait,
};

struct Landmark {
  std::uint32_t position;
  std::uint32_t line;  // the user's own
  std::uint16_t file;
  Sign sign;
  Scope scope;
};

// Says which counter knows how often a line ran, or a branch went one way.
struct Counted {
  static constexpr std::uint32_t kNever = ~std::uint32_t{0};

  std::uint32_t counter;  // or kNever, for code that nothing calls
  std::uint32_t line;
  std::uint32_t file;
  std::uint32_t copy;    // a line has run as often as the busiest row of each of its copies
  std::uint32_t column;  // of a branch; 0 for a line
  std::uint32_t way;
};

// What a kernel does with the buffer that one of its parameters points into. The bits are those of Site::sources.
struct BufferUse {
  std::uint64_t reads;
  std::uint64_t writesFrom;  // the accesses that may decide what it stores there
  std::uint32_t parameter;
  std::uint32_t offset;  // of the pointer, in that
};

struct Outline {
  const SourceFile* files;
  Peaks* peaks;  // one for each probe
  std::uint64_t* counters;
  std::uint64_t counterCount;
  Rows<Stretch> stretches;  // by position
  Rows<std::uint32_t> successors;
  Rows<Landmark> landmarks;  // by position
  Rows<Counted> counted;
  Rows<Probe> probes;
  Rows<BufferUse> buffers;
};

}  // namespace heddle
