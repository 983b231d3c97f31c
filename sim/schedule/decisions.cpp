#include "schedule/decisions.h"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::size_t kMostReversals = 1 << 12;
constexpr std::uint64_t kMostWork = 1 << 24;
constexpr std::size_t kMostDecisions = 1 << 23;

// Where the host's heap and stacks lie. A pointer to them may differ between runs that are otherwise the same.
bool mayBeHostPointer(std::uint64_t value) { return value >> 46 == 1; }

}  // namespace

void Decisions::startLaunch(const LaunchSpec& spec, const ThreadId& work) {
  reverse();
  const bool followsAll = spec.followsAll && !sawHostThreads_;
  oversubscribed_ = (oversubscribed_ && !followsAll) || spec.blockCount() > spec.residency;
  if (request_.searching) dependence_.startLaunch(spec.serial, work, followsAll);
  past_ = mixText(mix(mix(past_, volume(spec.grid)), volume(spec.block)), spec.kernel->symbol);
}

void Decisions::endLaunch(const LaunchSpec& spec) {
  if (request_.searching) dependence_.endLaunch(spec.serial);
}

std::uint32_t Decisions::answer(std::uint32_t options) {
  const std::uint32_t question = questions_++;
  const bool isNew = nextBranch_ == request_.branches.size();
  const ThreadId* given = takeBranch({count(), question});
  if (given != nullptr && given->rank < options) {
    markUnusual(*given);
    past_ = mix(past_, given->rank);
    return given->rank;
  }
  for (std::uint32_t other = 1; isNew && request_.searching && !result_.redundant && other < options; ++other) {
    if (result_.reversals.size() >= kMostReversals) {
      noteGap("a run had too many choices to try them all");
      break;
    }
    result_.reversals.push_back(
        {count(), answerId(question, 0), {answerId(question, other)}, preemptions_, false, {}, past_});
  }
  return 0;
}

const ThreadId* Decisions::takeBranch(const Moment& now) {
  if (nextBranch_ == request_.branches.size()) return nullptr;
  const Branch& branch = request_.branches[nextBranch_];
  if (momentOf(branch.decision, branch.actor) != now) return nullptr;
  ++nextBranch_;
  if (request_.searching && branch.past != past_) result_.diverged = true;
  if (branch.actor.launch == kAnswerLaunch) return &branch.actor;
  for (const ThreadId& id : branch.explored) sleeps_.push_back({id, count(), Sleep::kAsleep});
  return &branch.actor;
}

bool Decisions::sleeps(const ThreadId& id, std::uint64_t decision) const {
  return std::ranges::any_of(
      sleeps_, [&](const Sleep& sleep) { return sleep.id == id && sleep.from <= decision && decision < sleep.until; });
}

void Decisions::markRedundant() {
  reverse();
  result_.redundant = true;
}

void Decisions::add(const ThreadId& taken, const ThreadId& last, bool lastCanGoOn, bool forced) {
  reverse();
  decisions_.push_back({taken, last, preemptions_, lastCanGoOn, forced, past_});
  past_ = mix(mix(past_, taken.launch), std::uint64_t{taken.block} << 10 | taken.rank);
  questions_ = 0;
  sawHostThreads_ = sawHostThreads_ || (taken.launch == kHostLaunch && taken.rank != 0);
  if (lastCanGoOn && last != taken) ++preemptions_;
  if (request_.searching && count() <= kMostDecisions) dependence_.beginEvent(taken);
}

bool Decisions::noteAccess(const ThreadId& actor, const Footprint& access) {
  // Where the host's own objects lie may differ from run to run.
  if (actor.launch != kHostLaunch)
    past_ = mix(mix(past_, access.address), mayBeHostPointer(access.value) ? 0 : access.value);
  if (!request_.searching || result_.redundant || decisions_.empty()) return false;
  if (count() > kMostDecisions) {
    noteGap("a run made more than 2^23 accesses");
    return false;
  }
  if (decisions_.back().taken != actor) {
    noteGap("an asynchronous copy landed between decisions");
    return false;
  }
  dependence_.access(access, races_);
  return true;
}

void Decisions::noteWait(const std::vector<ThreadId>& waiters, const std::vector<ThreadId>& awaited) {
  if (request_.searching) dependence_.wait(waiters, awaited);
}

void Decisions::noteFollowing(const ThreadId& waiter, const Clock& streams) {
  if (request_.searching) dependence_.follow(waiter, streams);
}

// Turns the races of the open decision into reversals. It waits until the decision is over, as a warp makes many
// accesses.
void Decisions::reverse() {
  const std::vector<std::uint64_t> races = std::exchange(races_, {});
  const std::uint64_t later = count() - 1;
  if (races.empty()) return;
  // The run that this one branched from has seen those before. An answer may change the event that it is a part of.
  if (const Branch* last = request_.branches.empty() ? nullptr : &request_.branches.back();
      last != nullptr && later + (last->actor.launch == kAnswerLaunch ? 1 : 0) < last->decision)
    return;
  if (oversubscribed_) noteGap("a grid with racing blocks is larger than the device holds at once");
  for (const std::uint64_t earlier : races) {
    work_ += later - earlier;
    if (work_ > kMostWork || result_.reversals.size() >= kMostReversals)
      return noteGap("a run had too many races to reverse them all");
    std::vector<ThreadId> initials;
    for (std::uint64_t event = later; event > earlier; --event) {
      if (dependence_.dependsOnNoneAfter(event, event == later ? earlier + 1 : earlier))
        initials.push_back(decisions_[event].taken);
    }
    propose(earlier, initials);
    // Under a bound, the same switch may be free where the earlier actor's turn began (Coons, Musuvathi and McKinley
    // 2013).
    std::uint64_t start = earlier;
    while (request_.bounded && start > 0 && decisions_[start - 1].taken == decisions_[earlier].taken) --start;
    if (start != earlier) propose(start, {decisions_[later].taken});
  }
}

void Decisions::propose(std::uint64_t decision, std::vector<ThreadId> initials) {
  const Decision& made = decisions_[decision];
  if (made.forced) {
    noteGap("threads raced while the watchdog was looking for a hang");
  } else if (!initials.empty() &&
             std::ranges::none_of(initials, [&](const ThreadId& id) { return sleeps(id, decision); })) {
    result_.reversals.push_back(
        {decision, made.taken, std::move(initials), made.preemptionsBefore, made.lastCanGoOn, made.last, made.past});
  }
}

PathResult Decisions::conclude() {
  reverse();
  if (request_.searching && nextBranch_ < request_.branches.size()) result_.diverged = true;
  result_.concluded = true;
  return result_;
}

}  // namespace heddle
