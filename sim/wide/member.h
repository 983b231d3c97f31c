// The warps of one block of the cluster that a worker is running, and all that belongs to that block alone.
#pragma once
#include "base/context.h"
#include "wide/async_checks.h"
#include "wide/barriers.h"
#include "wide/bulk_copies.h"
#include "wide/locals.h"
#include "wide/warpgroups.h"

namespace heddle::wide {

class Worker;

// A cp.async of some lanes that has not been waited for.
struct PendingCopy {
  Region* region;
  Row offsets;
  std::uint32_t lanes;
  std::uint32_t size;
  std::uint32_t group;
  std::uint64_t segments;
};

// For whom the access at hand is made.
enum class Behalf : std::uint8_t { Thread, Copy, Fetch, Bulk, Reduction };

// Where a warp stands with its cluster's barrier. A time is that at which all had arrived, or 0.
struct ClusterProgress {
  bool hasExecuted(Tag old) const { return old < executed; }

  Tag executed;                // of the last that it has waited for
  Tag released;                // of the last such at which all have released
  std::uint32_t firstUnknown;  // it follows the cluster's blocks below this number of the clocks'
  bool hasArrived;             // and has yet to wait
};

// Those that wait at a block's barrier.
struct Meeting {
  std::uint32_t site = 0;
  std::uint32_t warps = 0;
  std::uint32_t votes = 0;
  std::uint32_t threads = 0;
};

struct Fiber : WideWarp {
  Tag time() const { return tag & -kTick; }

  Worker* worker;
  Context context;
  Reach reach;  // of the access at hand
  Tag tag;      // of its first lane
  Horizon horizon;
  std::uint32_t number;
  std::uint32_t lanes;
  std::uint32_t rewriting;  // the lanes whose store at hand races with another, so that its value matters
  Behalf behalf;
  std::uint8_t issuer;  // the lane whose bulk copy that is
  bool isFresh;
  bool isSplit;      // a part of its lanes is making an atomic
  bool hasAcquired;  // its last atomic did
  std::uint32_t groups;
  std::int64_t granted;   // all the steps that its budget has had
  std::uint32_t polls;    // since it last changed memory
  std::uint32_t depth;    // of its calls
  std::uint32_t lives;    // that its local variables have begun
  std::uint32_t awaited;  // the lanes that follow their launch's primary
  ClusterProgress cluster;
  const Site* sleepsAt;
  std::array<Row, 4> unset;  // such bits of the last read
  Row origins;               // of those
  Row bulkGroups;            // how many each lane has committed
  std::vector<PendingCopy> pending;
  Locals locals;
};

// Address space for the stacks of all the warps that a worker runs together.
class Stacks {
 public:
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks() { release(); }

  void reserve(std::size_t count);
  char* bottom(std::size_t index) const { return begin_ + index * each_; }
  std::size_t each() const { return each_; }
  std::size_t leftBelow(const void* frame) const { return (addressOf(frame) - addressOf(begin_)) % each_; }

 private:
  void release();

  char* begin_ = nullptr;
  std::size_t size_ = 0;
  std::size_t each_ = 0;
};

struct Member {
  char* stacks = nullptr;
  std::uint32_t id = 0;
  unsigned rank = 0;
  std::vector<Fiber> fibers;
  std::vector<Region> shared;
  Barriers barriers;
  BulkCopies bulkCopies;
  ProxyFences proxyFences;
  Warpgroups warpgroups;
  std::array<std::array<Bits, 8>, kWarpSize> mailboxes{};
  // A bit for each warp.
  std::uint32_t live = 0;
  std::uint32_t sleeping = 0;
  std::uint32_t atCluster = 0;
  bool splitsBarrier = false;  // a warp has arrived at its cluster's, and may do more before it waits
  bool hasTriggered = false;   // its launch's dependent

  // How it goes on when it is its turn again.
  enum class Resumes : std::uint8_t { InNewEpoch, AfterArrivals, AsItWas } resumes = Resumes::InNewEpoch;
  unsigned nextWarp = 0;
  Tag epoch = 0;
  Meeting meeting;
  Meeting lastMeeting;

  bool holds(Address pointer) const { return pointer - fibers.front().shared < kSharedStride; }
  std::uint32_t allWarps() const { return kAllLanes >> (kWarpSize - fibers.size()); }
};

}  // namespace heddle::wide
