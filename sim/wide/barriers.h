// A block's named barriers and mbarriers, for whole warps. Whatever check/named_barriers.cpp or the mbarriers' unit
// might report is a doubt here.
#pragma once
#include "wide/regions.h"

namespace heddle::wide {

struct Member;

class Barriers {
 public:
  void beginBlock(const Member& owner) { owner_ = &owner, namedCount_ = mbarrierCount_ = 0; }
  void forEachTime(const TimeVisitor& visit);

  void meetNamed(Fiber& me, std::uint32_t lanes, const Site* site, WarpOp op);
  // __syncthreads() is barrier 0, so each warp that is at one must follow the last meeting there.
  void requireZeroOver(Fiber& me);

  // Carries out an init or an arrival. The fiber's offsets are within the region.
  void update(Fiber& me, std::uint32_t lanes, const Site& site, Region& region);
  void arriveFromPeer(Fiber& me, std::uint32_t lanes, const Site& site, Address address);
  void fenceInits(const Fiber& me, std::uint32_t lanes);
  // All have arrived at the cluster's barrier. Unless it is 0, the second tag is from now on that of each fenced init.
  void passClusterBarrier(Tag time, Tag inits);
  // For an access that is no atomic: it must follow what other blocks have done to any mbarrier in the span.
  void requireVisitsOver(const Fiber& me, std::uint32_t lanes, const SharedSpan& span, const Site* site) const;
  // The lanes have loaded the word, and found its phase over or not.
  void test(Fiber& me, std::uint32_t lanes, const Site* site, Address address, std::uint32_t over);

  // A lane of any block has issued a copy into these spans. Their tags are ordered with nothing until a wait here has
  // seen it land.
  void deliver(Fiber& me, unsigned lane, const Site* site, Address address, std::span<const SharedSpan> spans);
  std::vector<SharedSpan>& copiesOfPhase(Fiber& me, const Site* site, Address address) {
    return initialised(me, site, address).inPhase;
  }
  bool isMbarrier(Address address) { return find(address) != nullptr; }
  bool hasAny() const { return namedCount_ + mbarrierCount_ != 0; }
  bool hasCopies() const;
  bool hasUnseenArrivals() const;
  std::uint64_t segmentsPending(const Region& region) const;
  std::uint64_t segmentsVisited(const Region& region) const;

 private:
  struct Named {
    std::uint64_t number;
    std::uint64_t form;  // its count, and whether it votes
    struct Meeting {
      std::uint32_t warps;
      std::uint32_t waiting;
      std::uint32_t votes;
      std::uint32_t voters;
      Row arrivals;  // each warp's tag
    } current, last;
    WarpClock gathered;
  };
  struct Mbarrier {
    Address address() const { return span.region->base + span.begin; }
    unsigned char* bytes() const { return span.region->bytes + span.begin; }
    bool hasCopies() const { return !inPhase.empty() || !landed.empty(); }
    bool hasUnseenArrivals() const { return peers.inPhase || peers.landed; }

    SharedSpan span;
    std::uint64_t word;  // 0 after its inval
    bool hasCompleted;
    bool isOvertaken;  // it has had an arrival that follows no wait for the phase before
    Row waited;        // the lanes of each warp that have seen the last phase end
    Row firstWaits;    // a tag of each warp's first
    WarpClock gathered;
    WarpClock completed;
    Tag init;
    bool isFenced;  // its init, which has yet to pass the cluster's barrier
    Tag copies;     // the tag of the latest that a wait has seen land, or 0. It stands for other blocks' arrivals too
    struct {
      bool haveCome;
      bool inPhase;  // an arrival of theirs is, as a copy may be
      bool landed;
      Tag passed;  // the time of the cluster's barrier that stands for those which no wait has seen
    } peers;
    bool lastPhaseHadCopies;
    std::vector<SharedSpan> inPhase;
    std::vector<SharedSpan> landed;  // in earlier phases, and no wait has seen it
  };

  Named& named(std::uint64_t number);
  static void requireOver(Fiber& me, const Named& barrier, const Site* site);
  static void release(Fiber& me, Named& barrier);
  Mbarrier* find(Address address);
  Mbarrier& initialised(Fiber& me, const Site* site, Address address);
  void initialise(Fiber& me, unsigned lane, const Site& site, Region& region, std::uint32_t offset);
  static void endPhase(Mbarrier& barrier);
  void arrive(Fiber& me, std::uint32_t lanes, const Site& site, Mbarrier& barrier) const;
  // For lanes of another block.
  void visit(Fiber& me, std::uint32_t lanes, const Site* site, Mbarrier& barrier) const;
  bool follow(const Fiber& me, std::uint32_t lanes, Tag old) const;
  bool isOver(const Fiber& me, std::uint32_t lanes, const Mbarrier& barrier) const;
  std::span<Mbarrier> mbarriers() { return {mbarriers_.data(), mbarrierCount_}; }
  std::span<const Mbarrier> mbarriers() const { return {mbarriers_.data(), mbarrierCount_}; }

  const Member* owner_ = nullptr;
  // The places beyond the counts only keep their memory.
  std::vector<Named> named_;
  std::vector<Mbarrier> mbarriers_;
  std::size_t namedCount_ = 0;
  std::size_t mbarrierCount_ = 0;
};

}  // namespace heddle::wide
