// What one worker knows of the memory that it has touched in one attempt.
//
// Most memory is only read, or only updated by atomics, for a whole launch or from one barrier to the next. Such
// accesses leave no tags, only the fact that their class has been there. That is sound, because any rival that comes
// after all has the launch start again, with tags for every access there. Lanes that scatter make two more such bets:
// in shared memory that a footprint will do, and in global memory that nothing comes again to what they have written.
#pragma once
#include "memory/allocations.h"
#include "order/operations.h"
#include "wide/arena.h"
#include "wide/clocks.h"
#include "wide/footprints.h"
#include "wide/turns.h"

namespace heddle::wide {

struct Exposure;
struct LanePattern;
struct PageState;

// A trace's time counts from that of its launch's first block.
constexpr Stamp firstStampOf(std::uint32_t block) { return stampAt(block * Operations::kChunk); }
constexpr std::uint32_t blockOf(const Trace& trace) { return timeOf(trace.stamp) / Operations::kChunk; }

// What all workers share of a page of global memory.
struct OpenPage {
  const Allocation* allocation;
  Page* page;
  Address address;
  unsigned char* bytes;
  unsigned length;
  Claims* claims;  // null unless blocks overlap
  PageState* pageStates = nullptr;
  OpenPage* next = nullptr;  // of its stripe
  std::atomic<bool> saved = false;
  const unsigned char* copy = nullptr;  // null if it held zeros
};

// A page of global memory. Bits say which bytes the launch has accessed, and tags by whom in the running block.
struct PageState {
  struct Marks : Track {
    Tag block = 0;  // that has the tags
    PageBits* bits = nullptr;
    Visits* visits = nullptr;  // where there are clocks
  };

  // The bytes to which an unset value has been copied.
  struct Holes {
    PageBits bytes;
    std::array<Origin, kPage / 4> origins;
    std::array<std::uint8_t, kPage> setBits;
  };

  // Of a dependent launch: the bytes that its threads follow only once they have waited.
  struct OfPrimary {
    PageBits used;
    PageBits changed;
  };

  OpenPage* open;
  Holes* holes;
  OfPrimary* ofPrimary;
  std::uint32_t* accessors;  // in a watched region, a set for each word
  PageState* sibling;        // another worker's
  const PageBits* unset;     // as the launch found it; null if no byte was
  std::span<Trace> traces;   // their times count from the launch's first
  Classes untagged;
  Classes marked;
  bool saved;
  const Site* writer;  // of its plain stores, if `hasOneWriter`
  bool hasOneWriter;
  bool isSeam;     // one of the launch's buffers begins within it, so another may end there, and no bet is made
  bool lacksTags;  // for some of its marked writes
  // In a launch that leaves traces: if it is not empty, exactly these bytes are marked as read.
  struct Run {
    std::uint16_t begin;
    std::uint16_t end;
  } read;
  std::array<Marks, kClasses> marks;  // a class has bits exactly if it is marked

  Marks& of(Class own) { return marks[static_cast<unsigned>(own)]; }
};

// A shared variable, or a gibibyte of an allocation.
struct Region {
  static constexpr std::uint32_t kLargest = 1 << 30;

  Address base = 0;
  std::uint32_t size = 0;
  unsigned char* bytes = nullptr;
  const Allocation* allocation = nullptr;  // null for shared memory

  // Global memory, by page.
  OpenPage** opened = nullptr;  // by any worker
  PageState** pageStates = nullptr;
  Classes* free = nullptr;  // those that need no further check
  bool tagsAll = false;
  bool isWatched = false;  // for races that recur

  // Shared memory. A byte is set exactly if its writer's tag is of this block, and it is no hole.
  const Variable* variable = nullptr;
  std::array<Track, kClasses> tracks;
  std::uint32_t unsetBytes = 0;   // never 0 once it has holes
  std::uint64_t setSegments = 0;  // known to have neither unset bytes nor holes
  bool hasHoles = false;
  struct Hole {
    Origin origin;
    std::uint8_t setBits;
  };
  Hole* holes = nullptr;           // for each byte to which an unset value has been copied
  Tag updatedAt = 0;               // the latest time of an atomic that changes it, where there are clocks
  Exposure* exposure = nullptr;    // if other blocks of the cluster use it
  std::uint32_t segmentShift = 0;  // it is cut into at most 64 segments
  Tag epoch = 0;                   // of the rest, whose sets have a bit for each segment
  std::array<std::uint64_t, 3> untagged{};
  std::array<std::uint64_t, 3> marked{};
  std::uint64_t surveyed = 0;   // for unset bytes
  std::uint64_t rare = 0;       // marked by any other class
  Tag changedAt = 0;            // the latest tag of a change that is marked
  std::uint64_t contested = 0;  // untagged, though a rival is marked there, so each access must still be checked
  // Of all that is marked, by class. There are none until an epoch in which lanes have scattered is over.
  std::array<Footprints, 3>* footprints = nullptr;
  bool wantsFootprints = false;
  Classes onlyInFootprints = 0;

  std::uint64_t segmentsOf(std::uint32_t first, std::uint32_t last) const {
    return (std::uint64_t{2} << (last >> segmentShift)) - (std::uint64_t{1} << (first >> segmentShift));
  }
  bool isSet(std::uint64_t segments) const { return unsetBytes == 0 || (segments & ~setSegments) == 0; }
  // Finds which of these segments the block has set throughout. A union or a struct seldom is as a whole.
  void survey(std::uint64_t segments, Tag blockStart) {
    const Track& writes = of(Class::Write);
    if (writes.tags == nullptr || hasHoles) return;
    forEachBit(segments & ~setSegments & ~surveyed, [&](unsigned segment) {
      const std::uint32_t end = std::min(size, (segment + 1) << segmentShift);
      const std::span tags(writes.tags + (segment << segmentShift >> writes.shift),
                           writes.tags + ((end - 1) >> writes.shift) + 1);
      if (tags.back() >= blockStart && std::ranges::min(tags) >= blockStart) setSegments |= std::uint64_t{1} << segment;
    });
    surveyed |= segments;
  }
  // It then has tags, each for at most 2 to this power of bytes.
  HEDDLE_WIDE Track& readied(Track& track, unsigned shift, Arena& arena) const {
    if (track.tags == nullptr) track = {arena.make<Tag>(size + 2 * Track::kMargin) + Track::kMargin, shift};
    if (track.shift > shift) track.refine(shift, size);
    return track;
  }
  Track& of(Class own) { return tracks[static_cast<unsigned>(own)]; }
};

// Bytes of a shared variable.
struct SharedSpan {
  std::uint64_t segments() const { return region->segmentsOf(begin, end - 1); }
  bool overlaps(const SharedSpan& other) const {
    return region == other.region && begin < other.end && other.begin < end;
  }
  std::span<Tag> tagsOf(const Track& track) const {
    return {track.tags + (begin >> track.shift), ((end - 1) >> track.shift) + 1 - (begin >> track.shift)};
  }

  Region* region;
  std::uint32_t begin;
  std::uint32_t end;
};

// An access to global memory whose places follow from its extremes. To repeat it needs no check, because whatever would
// race with that has raced with the first.
struct Repeat {
  Tag tag;
  std::uint32_t lanes;
  std::uint32_t least;
  std::uint32_t most;

  friend bool operator==(const Repeat&, const Repeat&) = default;
};

// Where a warp's access lies in its region.
struct Reach {
  std::uint32_t least;
  std::uint32_t most;
  bool isStraight;  // each lane is as far from the first as their numbers say
  bool isInHalves;  // that holds within each half of a whole warp
};

// What a worker remembers of one site.
struct SiteState {
  bool needsEachCheck() const { return takesTurns || orders || hasPrimary || isLogged || isWatched; }
  HEDDLE_WIDE bool isPlain(const Reach& reach, unsigned size) const {
    return reach.least >= plainBegin && reach.most + size <= plainEnd;
  }

  Region* region;  // the last that it met
  const Site* site;
  const Site* traced;     // what its traces name: for a copy or a fetch, the access that the simulator makes for it
  Class own;              // in that region
  bool takesTurns;        // blocks that run side by side must come to it in their order
  bool orders;            // the clocks must hear of it
  bool hasPrimary;        // it may come before its launch has waited for another
  bool isLogged;          // the access log must hear of it
  bool isWatched;         // as its region is
  std::uint8_t accessor;  // its number there
  bool mayReadUnset;
  bool isSource;  // of an unset value that the attempt has heard of
  // Within its region, what needs no look but at its marks: nothing of a flag or of a variable that other blocks use,
  // and one piece of a pool.
  std::uint32_t plainBegin;
  std::uint32_t plainEnd;
  Reachable reachable;  // from the last base that it had
  bool hasRaced;
  bool tagsAll;    // in shared memory
  Tag untaggedIn;  // the last such epoch
  Repeat last;
  std::uint32_t lastTrace;  // its place among its page's
  LanePattern* pattern;
  std::uint32_t misses;  // of that, in a row
};

}  // namespace heddle::wide
