// The order that tags cannot tell by themselves: __syncwarp() of some lanes, named barriers, mbarriers, fences and
// flags.
//
// This is order/ordering.h for lanes that act together, and it is sound because it only ever knows less. Each step is
// one of Ordering's, taken for a set of lanes at once, and it leaves out whatever not all of them would learn. So
// what lanes release to other blocks is not handed on by those blocks, and a fence does not pass a named barrier.
// What comes through another block's mbarrier counts only as executed, whatever its scope.
#pragma once
#include <deque>
#include <map>
#include <vector>

#include "wide/tags.h"

namespace heddle::wide {

struct Fiber;
struct Release;
using ReleaseSequence = std::vector<Release>;  // in the order of their blocks

// The accesses that are known to be over.
class WarpClock {
 public:
  struct Heard {
    const ReleaseSequence* sequence;
    std::size_t count;
  };

  void clear();
  void forEachTime(const TimeVisitor& visit);
  // What these lanes did before the time. `whole` says that the warp has no others.
  void add(unsigned warp, std::uint32_t lanes, bool whole, Tag time);
  void add(Heard heard);
  // The copies that this tag of an mbarrier stands for, and its earlier ones.
  void addCopies(Tag tag) { addPart({kWarpSize + tag % kSeveralLanes, 0, tag + 1}); }
  void join(const WarpClock& other) { joinOwnBlock(other), joinOtherBlocks(other); }
  void joinOwnBlock(const WarpClock& other);
  void joinOtherBlocks(const WarpClock& other);
  // The block of this rank in the cluster has executed all before the floor, and what the clock has of its own.
  void addPeer(unsigned rank, Tag floor, const WarpClock& clock);
  void joinPeers(const WarpClock& other);

  Tag ofWarp(unsigned warp) const { return warps_[warp]; }
  std::span<const Heard> heard() const { return heard_; }
  // The lanes of a warp whose accesses at this time it has.
  std::uint32_t lanesBefore(unsigned warp, Tag time) const;
  bool covers(Tag tag, unsigned threads) const;
  bool covers(std::uint32_t earlierBlock, Tag tag, unsigned threads) const;
  bool coversInPeer(unsigned rank, Tag tag, unsigned threads) const;

 private:
  struct Part {
    unsigned warp;  // or, from 32 up, an mbarrier
    std::uint32_t lanes;
    Tag time;
  };

  void addPart(const Part& part);

  Row warps_{};
  std::vector<Part> parts_;
  std::vector<Heard> heard_;
  std::vector<Release> peers_;  // whose blocks are ranks
};

struct Release {
  void forEachTime(const TimeVisitor& visit) { visit(floor), clock.forEachTime(visit); }
  std::uint32_t lanesBefore(unsigned warp, Tag time) const {
    return time < floor ? kAllLanes : clock.lanesBefore(warp, time);
  }

  std::uint32_t block = 0;
  Tag floor = 0;  // it has all that the block did before this time
  WarpClock clock;
};

// One block's accesses of one class to a page.
struct Visit {
  std::uint32_t block;
  Tag tag;
  std::uint16_t begin;
  std::uint16_t end;
  std::uint16_t farthest;  // of the ends up to this one
};
using Visits = std::vector<Visit>;

class Clocks {
 public:
  // With other workers, a word's releases are not all here, so nothing of other blocks is known.
  void beginAttempt(unsigned threads, unsigned groupSize, bool isAlone);
  // The rest is of this block of the group.
  void select(unsigned rank) { own_ = &blocks_[rank], observation = {}; }
  // Each block that begins has the next number, and so has one that goes on after its cluster's barrier.
  void beginBlock();
  // For one whose warps keep what they know, because they have only arrived there.
  void renumber() { own_->previous = std::exchange(own_->number, ++lastNumber_); }
  std::uint32_t nextNumber() const { return lastNumber_ + 1; }
  void beginCluster() { firstOfCluster_ = nextNumber(); }
  // Of the running group, which has so many blocks.
  void forEachTime(unsigned blocks, const TimeVisitor& visit);
  // The block has passed a barrier.
  void beginEpoch();

  // Each of these has moved the warp's time on already.
  void synchronise(Fiber& me, std::uint32_t party);
  void release(const Fiber& me, std::uint32_t lanes, WarpClock& into) const;
  // To an mbarrier of another block. The rank is the lanes' own.
  void tellPeer(const Fiber& me, std::uint32_t lanes, unsigned rank, WarpClock& into) const;
  void fence(Fiber& me, std::uint32_t lanes, Order order, Scope scope);
  // An atomic or volatile access of these lanes to one word, or to each its own. It has been checked.
  // This one returns whether their own block has released there.
  bool acquireFrom(Fiber& me, std::uint32_t lanes, const Site& site, Address word);
  bool mayRelease(const Fiber& me, const Site& site) const;
  void releaseTo(const Fiber& me, std::uint32_t lanes, const Site& site, Address word, Scope scope);
  bool hasReleases() const { return !words_.empty(); }
  bool hasReleasesIn(Range range) const { return words_.lower_bound(range.begin) != words_.lower_bound(range.end()); }
  bool hasSharedReleases() const { return hasSharedReleases_; }
  // A store that is no read-modify-write ends a release sequence.
  void overwrite(Range range) { words_.erase(words_.lower_bound(range.begin), words_.lower_bound(range.end())); }
  void learn(Fiber& me, std::uint32_t lanes, const WarpClock& clock, Scope scope = Scope::Device);

  // These are for the access log, and need the attempt's only worker.
  // Before each strong store: false if it may release to other blocks, and these clocks may know less of that than
  // Ordering would. `isSimple` says that the block's only other order is from its barrier and whole warps'.
  bool wouldReleaseExactly(const Fiber& me, std::uint32_t lanes, const Site& site, Scope scope, bool isSimple);
  // All that the running block has released through a word that still holds it.
  struct Standing {
    const ReleaseSequence* sequence;
    Release release;
  };
  std::vector<Standing> standingReleases() const;
  void forEachReleasedWord(const std::function<void(Address, const ReleaseSequence*, Scope)>& visit) const;
  bool hasReleasedToDevice() const { return !sequences_.empty(); }

  // Whether all these lanes follow the accesses of the running block that the tag stands for.
  bool follow(const Fiber& me, std::uint32_t lanes, Tag old) const;
  // Whether they know another block of their cluster to have executed those that a tag of its own stands for.
  bool followInPeer(const Fiber& me, std::uint32_t lanes, unsigned rank, Tag old) const;
  // Whether they follow other blocks' visits to these bytes. If they write them all, they take those visits' place.
  bool follow(const Fiber& me, std::uint32_t lanes, Visits& visits, unsigned begin, unsigned end, bool replace) const;
  void visit(Visits*& visits, Tag tag, Tag epoch, unsigned begin, unsigned end);

  // The latest atomic of all, if its thread has looked at the result. Whoever follows that follows the word's updates.
  struct Observation {
    Range word{};
    Tag tag = 0;
  } observation;

 private:
  // What each of some lanes knows.
  struct Knower {
    std::uint32_t lanes;
    WarpClock known;
    WarpClock seen;  // through relaxed reads, for a fence to acquire
  };
  struct Fence {
    std::uint32_t lanes = 0;
    std::uint32_t speakers = 0;  // the lanes that have met all of those since, and release it for them
    Tag time = 0;
    Scope scope = Scope::Block;
    Release before;             // what all of them followed
    std::uint32_t inexact = 0;  // the lanes that have fenced, and have made more ready than this says
  };
  struct OfWarp {
    std::span<Knower> knowers() { return {places.data(), count}; }
    std::span<const Knower> knowers() const { return {places.data(), count}; }

    std::vector<Knower> places;
    std::size_t count = 0;
    Fence fence;
  };
  struct Word {
    ReleaseSequence* toDevice = nullptr;
    std::uint32_t block = 0;
    WarpClock toBlock;
  };

  struct OfBlock {
    std::uint32_t number = 0;
    std::uint32_t previous = 0;  // its number before that, if its tags must still tell of those accesses
    std::array<OfWarp, kWarpSize> warps;
    std::uint32_t busyWarps = 0;  // those with a knower or a fence
    // What the block's barriers have handed to all its threads.
    WarpClock known;
    WarpClock seen;
    Release fenced;
    // For `wouldReleaseExactly`.
    bool isExact = true;            // all that it has handed on within itself
    bool hasSeen = false;           // a release, without acquiring all of it
    bool hasOrdered = false;        // a store of its has had an order that releases
    Scope widest = Scope::Block;    // of its fences and of such stores
    std::vector<Address> toDevice;  // the words that it has released through
  };

  template <class Covers>
  bool anyKnows(const Fiber& me, std::uint32_t lanes, Covers covers) const;
  Knower& knower(const Fiber& me, std::uint32_t lanes);
  bool knowSame(const Fiber& me, std::uint32_t lanes) const;
  void noteScope(Scope scope);
  void raiseHorizon(Fiber& me, const Knower& knower) const;
  void addFence(Release& release, unsigned warp, std::uint32_t lanes) const;
  std::uint32_t lanesOfWarp(unsigned warp) const;

  unsigned threads_ = 0;
  bool isAlone_ = false;
  bool hasSharedReleases_ = false;
  std::uint32_t scopes_ = 0;  // a bit for each that any block has released with, from the device's up
  std::uint32_t lastNumber_ = 0;
  std::uint32_t firstOfCluster_ = 0;
  std::deque<OfBlock> blocks_;
  OfBlock* own_ = nullptr;
  std::map<Address, Word> words_;
  std::deque<ReleaseSequence> sequences_;
  std::deque<Visits> visits_;
};

}  // namespace heddle::wide
