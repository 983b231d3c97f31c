// Runs the blocks of an attempt, one at a time, or one cluster at a time. A grid that synchronises runs as a cluster
// does. Each warp is a fiber, and runs until it has to wait.
#pragma once
#include <chrono>
#include <map>
#include <ranges>

#include "base/digest.h"
#include "exec/access.h"
#include "math/tiles.h"
#include "wide/access_log.h"
#include "wide/attempt.h"
#include "wide/counters.h"
#include "wide/mark_supply.h"
#include "wide/member.h"
#include "wide/output.h"

namespace heddle::wide {

// It decides only how many workers there are.
using Stopwatch = std::chrono::steady_clock;

class Worker {
 public:
  explicit Worker(unsigned number) : number_(number) {}

  // For one that may be left out of the next attempt.
  void rest() { steps_ = latestClock_ = 0, busy_ = {}, counters.clear(); }
  void run(Attempt& attempt);
  std::uint64_t steps() const { return steps_; }
  // How long it has run blocks, and not waited for its turn.
  Stopwatch::duration busy() const { return busy_; }

  // The latest time that a thread has read.
  std::uint64_t latestClock() const { return latestClock_; }

  // The rest is for routines. The first three give up the block.
  [[noreturn]] void leave(Doubt doubt);
  [[noreturn]] void leave(Reason reason, const Site* site = nullptr) { leave({reason, site}); }
  [[noreturn]] void startAgain(const Region& region);
  // For what a token from before version 4 leaves to the scalar engine.
  void needTodaysForms(const Site* site);
  void needClocks(const Site* site);
  // For a check that must look further back than the block's last barrier.
  void needAllTags();
  // Tags and clocks do not show these lanes to follow a rival. It returns if another block can stand for this one.
  void race(Fiber& me, SiteState& state, Class rival, std::uint32_t lanes, PageState* page);
  // Those lanes have stored, and some of them have changed what was there.
  void rewrite(Fiber& me, const SiteState& state, std::uint32_t lanes, std::uint32_t changing);
  // With no origin, nothing has written the bytes.
  void readUnset(Fiber& me, SiteState& state, unsigned lane, const UnsetBytes& unset);
  void leaveUnset(Fiber& me, unsigned lane, const Site& site, Address address, const UnsetBytes& unset);
  // It returns if the attempt counts such uses.
  void useUnset(Fiber& me, std::uint32_t lanes, const Site& site, Origin origin, Decision decision);
  // Before the check of an access to a watched region.
  void watch(Fiber& me, SiteState& state, std::uint32_t lanes, unsigned size);
  // Gives the clocks an access that has been checked. The fiber's offsets are within the site's region.
  void order(Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size);
  void sign(std::uint64_t value) { signature_ = (std::rotl(signature_, 29) ^ value) * kGoldenRatio; }
  // For a step that orders accesses to shared memory.
  void signOrder(const Fiber& me, Routine routine, std::uint32_t lanes, std::uint64_t how = 0) {
    if (!signs) return;
    sign(std::uint64_t{static_cast<unsigned>(routine) * kWarpSize + me.number} << 32 | lanes);
    sign(how);
  }

  // Returns when all the block's threads have come.
  HEDDLE_WIDE void arrive(Fiber& me, std::uint32_t site) {
    Meeting& meeting = member_->meeting;
    if (meeting.warps != 0 && meeting.site != site) leave(Reason::Divergence, siteOf({site}));
    meeting.site = site;
    meeting.warps |= 1U << me.number;
    sleep(me, nullptr);
  }
  // The same, with the number of their votes and of the threads.
  HEDDLE_WIDE std::pair<std::uint32_t, std::uint32_t> vote(Fiber& me, std::uint32_t site, std::uint32_t votes) {
    member_->meeting.votes += votes;
    member_->meeting.threads += std::popcount(me.live);
    arrive(me, site);
    return {member_->lastMeeting.votes, member_->lastMeeting.threads};
  }
  // The first two are followed at once by the wait.
  enum class Arrival : std::uint8_t { OfGrid, Whole, Releasing, Relaxed };
  void arriveInCluster(Fiber& me, const Site* site, Arrival arrival);
  void waitInCluster(Fiber& me, const Site* site);
  void awaitPrimary(Fiber& me, std::uint32_t lanes);
  void admitDependent() { member_->hasTriggered = true; }
  void meetPrimary(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size);
  void print(std::string text) { prints.emplace_hint(prints.end(), cluster_, std::move(text)); }
  Bits& mailbox(unsigned warp, unsigned word) { return member_->mailboxes[warp % member_->fibers.size()][word % 8]; }
  void beginEpoch();
  void synchronise(Fiber& me, std::uint32_t party);
  void advance(Fiber& me) { me.tag = tick() | me.tag % kTick; }
  HEDDLE_WIDE void yield(Fiber& me) {
    if (Fiber* next = after(me); next != &me) switchTo(me, next);
  }
  // For a warp that polls, and may be waiting for another block.
  void yieldInCluster(Fiber& me);
  HEDDLE_WIDE void sleep(Fiber& me, const Site* site) {
    me.sleepsAt = site;
    member_->sleeping |= 1U << me.number;
    yield(me);
  }
  // Before an atomic of a shuffled launch.
  void letOthersGoOn(Fiber& me);
  // Likewise before a flag, and for certain where a warp waits.
  void letOtherBlocksGoOn(bool isWaiting);
  void wake(std::uint32_t warps) { member_->sleeping &= ~warps; }
  Fiber& warp(unsigned number) { return member_->fibers[number]; }
  std::uint32_t allWarps() const { return member_->allWarps(); }
  std::uint32_t liveWarps() const { return member_->live; }
  Barriers& barriers() { return member_->barriers; }
  BulkCopies& bulkCopies() { return member_->bulkCopies; }
  Warpgroups& warpgroups() { return member_->warpgroups; }
  WgmmaOperands& wgmmaOperands() { return *wgmmaOperands_; }
  bool hasStackLeft() const;
  std::uint64_t readClock(const Site* site, bool isIdle);
  const Site* siteOf(SiteWord word) { return stateOf(word).site; }
  // For where no caller holds a tag.
  void makeRoomInTime() {
    if (now_ >= retimesAt_) [[unlikely]]
      retime();
  }
  Tag tick() { return requireTime(), now_ += kTick; }
  // A copy's site has a second site, for its destination.
  SiteState& stateOf(SiteWord word, bool second = false) { return states_[2 * word.index + (second ? 1 : 0)]; }
  // Points the site at the region that holds this address.
  void aim(SiteState& state, Address address, Class plain, Behalf behalf);
  Region& sharedAt(const Site& site, Address address) { return sharedIn(*member_, site, address); }
  Member& running() { return *member_; }
  bool isRunning(const Member& member) const { return &member == member_; }
  bool isOfPeer(Address address) const { return kSharedPointers.holds(address) && !member_->holds(address); }
  // The running block, or another in its cluster.
  Member& ownerOf(const Site& site, Address pointer);
  // For a copy or an arrival.
  Region& visit(const Fiber& me, Member& owner, const Site& site, Address address);
  // For a tag in the shared memory of the block with this rank. Another block's accesses count once they are executed.
  bool follow(const Fiber& me, std::uint32_t lanes, unsigned rank, Tag old) const;
  void tellPeer(Fiber& me, std::uint32_t lanes, WarpClock& into);
  // For the first lane, and the others whose `farOffsets` lead to the same mbarrier. Returns them.
  std::uint32_t arriveAtPeer(Fiber& me, std::uint32_t lanes, const Site& site, Address base);
  // For an access to a variable that several blocks of the cluster use.
  void meetPeers(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size);
  // The address must lie in the object that the base points into.
  void requireDerived(SiteState& state, Address base, Address address);
  // Each lane of an access to a marked pool must lie in a live piece.
  void requirePieces(const Fiber& me, SiteState& state, std::uint32_t lanes, unsigned size);
  // Brings a shared variable to this epoch.
  void refresh(Region& region);
  PageState& pageAt(Region& region, std::uint32_t offset, const Site* site = nullptr) {
    PageState* page = region.pageStates[offset / kPage];
    return page != nullptr ? *page : open(region, offset / kPage, site);
  }
  PageState& open(Region& region, std::uint32_t number, const Site* site = nullptr);
  void save(PageState& page) { Attempt::save(page, arena); }
  // Before an atomic or volatile access to global memory.
  void awaitTurn(const Fiber& me, Region& region) {
    if (turn_ != Turn::Alone) takeTurn(me, region);
  }
  // The block has come to write a page that it had not, which no livelock can do for ever.
  void noteProgress(const Fiber& me) {
    if (me.budget < allowance_ - allowance_ / 64) renewBudgets();
  }
  // Returns its place among the page's.
  std::uint32_t trace(PageState& page, Trace trace);
  Tiles& tiles() { return *(tiles_ ? tiles_ : tiles_ = std::make_unique<Tiles>()); }
  void noteAccepted(const Site& site, const Region& region, std::uint32_t offset, std::uint32_t rank) {
    accepted.push_back(
        {&site, region.variable, offset + (region.variable != nullptr ? 0 : region.base), member_->id, rank});
  }

  Attempt* attempt = nullptr;
  Arena arena;
  MarkSupply markSupply{arena};
  bool checks = true;
  bool leavesTraces = false;     // as it goes, and not through its access log
  bool hasEveryWideForm = true;  // as in its token's rules
  bool signs = false;            // the running block's accesses to shared memory go into its signature
  bool keepsClocks = false;
  bool isInCluster = false;
  bool tagsAllShared = false;  // as in its precautions
  bool copiesUnset = false;
  bool isShuffled = false;
  std::uint32_t deepestCall = 0;
  Clocks clocks;
  AccessLog accessLog;
  Counters counters;
  Tag blockStart = 0;
  Tag epoch = 0;
  std::vector<AcceptedRace> accepted;  // the first of each site
  Prints prints;

 private:
  static void runFibers();
  [[noreturn]] void startAgain(const Precautions& more);
  [[noreturn]] void divideAgain(Reason reason, const Site* site);
  [[noreturn]] void askForClocks(const Site* site);
  bool countRace(const Fiber& me, const SiteState& state, Class rival, std::uint32_t lanes);
  Recurrences& recurrences() { return attempt->division.value().recurrences; }
  void prepare();
  bool isOfUse(unsigned turns) const;
  void endBlock();
  void setPartnersAside(const Fiber& me, const PageState& page, std::uint32_t lanes, Class own);
  void takeTurn(const Fiber& me, Region& region);
  void enterPhase(std::uint32_t phase);
  void enterPhaseAfterBarrier() { enterPhase(roundDown(phase_, kWarpSize) + kWarpSize); }
  // There is then enough for an epoch of each block of a group.
  void requireTime() {
    if (now_ >= kOrderedWithNothing - 2 * kLargestGroup * kTick) leave(Reason::Waiting);
  }
  void retime();
  void forEachTime(const TimeVisitor& visit);
  void moveToEpoch();
  void forgetTags();
  void renewBudgets();
  void prepare(Member& member, unsigned rank);
  void runCluster(std::uint32_t index);
  void startBlock(Member& member, std::uint32_t id, std::uint64_t place);
  void runMembers();
  // Runs it until it has ended, has come to its cluster's barrier, or gives way.
  void resume(Member& member);
  void runWarps(unsigned first);
  void endClusterPhase();
  auto cluster() { return members_ | std::views::take(groupSize_); }
  // The warp to run after this one, which has stopped. Null if the block has ended, or has come to its cluster's
  // barrier.
  HEDDLE_WIDE Fiber* after(const Fiber& me) {
    const std::uint32_t ready = member_->live & ~member_->sleeping;
    const std::uint32_t later = ready & ~1U << me.number;
    return ready != 0 ? &member_->fibers[std::countr_zero(later != 0 ? later : ready)] : afterAll();
  }
  Fiber* afterAll();  // once every warp sleeps or has ended
  // Inlined into AVX-512 code, the switch would not save that code's further registers.
  [[gnu::noinline]] void switchTo(Fiber& me, Fiber* next);
  Context& contextOf(Fiber& fiber);
  // Whether its races with itself, and with all that have passed this test, are accepted.
  bool tolerates(const Site& site);
  // Under a schedule that is to vary. The object is the variable or the allocation that starts there.
  bool isVariedEnough(const Site& site, Address object);
  void requireDerivedFromParameter(SiteState& state, Address address);
  Region& sharedIn(Member& member, const Site& site, Address address);
  Region& peerAt(const Site& site, Address address);

  const unsigned number_;
  Context caller_{};
  Stacks stacks_;
  std::deque<Member> members_;
  Member* member_ = nullptr;  // the running one
  Fiber* running_ = nullptr;
  std::vector<SiteState> states_;
  std::map<const Site*, bool> tolerated_;
  Region nowhere_;
  std::map<Address, Region> global_;  // by where each ends
  std::unique_ptr<Tiles> tiles_;
  WgmmaOperands* wgmmaOperands_ = nullptr;
  std::int64_t allowance_ = 0;  // of steps, for each warp
  std::uint64_t steps_ = 0;
  Tag now_ = 0;
  // A group starts in the first half of time, and is retimed after each stretch of it.
  static constexpr Tag kLongestStretch = kOrderedWithNothing / 8;
  Tag stretch_ = 0;
  std::uint64_t retimesAt_ = 0;
  std::uint32_t groupSize_ = 1;
  std::uint32_t cluster_ = 0;
  std::uint32_t phase_ = 0;
  bool hasLeft_ = false;  // a doubt has ended the running block
  bool hasPrimary_ = false;
  bool logsAccesses_ = false;
  bool countsRaces_ = false;         // as in its division
  const Site* firstFlag_ = nullptr;  // in global memory
  // The last at which all have arrived.
  struct ClusterBarrier {
    Tag time = 0;
    Tag inits = 0;                  // of the mbarriers that a fence has released through it
    std::uint32_t firstNumber = 0;  // of the clocks' blocks after it
    bool releases = true;
  } clusterBarrier_;
  bool isRelaxed_ = false;  // an arrival at the next one has been
  std::uint64_t signature_ = 0;
  const Site* racedAt_ = nullptr;  // in shared memory, in the running block
  bool hasSplitWarp_ = false;      // likewise: some lanes of a warp have synchronised without the others
  bool hasOwnFlags_ = false;       // likewise: its threads may have ordered each other through flags
  std::uint64_t clock_ = 0;
  std::uint64_t clockReads_ = 0;
  std::uint64_t latestClock_ = 0;
  enum class Turn : std::uint8_t { Awaited, Claiming, Alone } turn_ = Turn::Alone;
  Stopwatch::duration waited_{};
  Stopwatch::duration busy_{};
};

}  // namespace heddle::wide
