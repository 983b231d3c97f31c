// The private memory of a process with one thread, as it was at one moment.
//
// All of it is made read-only, and a page is copied at its first fault. It then stays writable, so once the runs have
// touched all their pages, a rewind is only a copy. The snapshot must lie in a mapping of its own, and nothing here
// allocates.
#pragma once
#include <span>

#include "memory/mappings.h"

namespace heddle {

class Snapshot {
 public:
  // All but `rewind` are false if they cannot do it, and the process is then of no more use.
  // `own` is left out. The caller's stack must lie there.
  bool take(Range own);
  // For a write to this address that has faulted.
  bool noteFault(Address address);
  // Before the system writes there.
  bool open(Range range);
  void rewind();

  // These stand in for the system's calls, in a way that a rewind undoes.
  // Null if there is no room.
  void* map(Address size);
  bool close(Range range);
  bool clear(Range range);
  // Returns where the heap then ends, or 0.
  Address moveBreak(Address wanted);

 private:
  // With more pages than this, a fork is as fast.
  static constexpr std::size_t kMostPages = 4096;
  struct Mapping : Range {
    bool isAnonymous;
  };
  template <class T, std::size_t Capacity>
  struct List {
    bool add(const T& item) { return count < Capacity && (items[count++] = item, true); }
    std::span<const T> all() const { return {items.data(), count}; }

    std::size_t count;
    std::array<T, Capacity> items;
  };

  bool listMappings(Range own);
  const Mapping* mappingOf(Range range) const;
  bool keep(Address page);

  Range spareHeap_;
  Range spare_;
  Address break_;
  Address mapped_;  // of the spare
  List<Mapping, 2048> mappings_;
  List<Range, 64> closed_;
  List<Address, kMostPages> pages_;
  std::array<bool, kMostPages> wasZero_;  // and so has no copy
  alignas(kPage) std::array<std::array<char, kPage>, kMostPages> copies_;
};

}  // namespace heddle
