// One run of an exhaustive search.
//
// A decision picks the actor that makes the next access. Steps that access nothing commute with everything, so they are
// taken at once and are no decisions. explore/exhaustive.cpp says how the runs add up to a search.
#pragma once
#include <set>
#include <string>

#include "schedule/dependence.h"
#include "schedule/plan.h"

namespace heddle {

// At this decision, run `actor`; the runs that begin with one of `explored` there are covered elsewhere.
struct Branch {
  std::uint64_t decision = 0;
  ThreadId actor;
  std::vector<ThreadId> explored;
};

// The search must also try one of `initials` at this decision, to reverse a race.
struct Reversal {
  std::uint64_t decision = 0;
  ThreadId taken;
  std::vector<ThreadId> initials;
  std::uint32_t preemptionsBefore = 0;
  bool lastCanGoOn = false;
  ThreadId last;
};

struct PathResult {
  std::map<std::uint64_t, ThreadId> path;  // replays this run without the search
  std::vector<Reversal> reversals;
  std::set<std::string> gaps;  // why reversing these races would not cover everything
  bool redundant = false;      // an equivalent run has been explored
};

class PathScheduler : public Scheduler {
 public:
  // To replay, the branches have no `explored`, and `searching` is false.
  PathScheduler(std::vector<Branch> branches, bool searching, bool bounded);

  bool wantsSteps() const override { return true; }
  void launchStarted(Grid& grid) override;
  void blockStarted(Block& block) override;
  void waited(std::span<Thread* const> waiters, std::span<Thread* const> awaited) override;
  void resumed(const Thread& actor, bool preemptsTheLast) override;
  void accessed(const Thread& thread, const Access& access) override;
  void beyondScheduling(std::string_view what) override { result_.gaps.emplace(what); }
  Turn next(Grid& grid, Thread* last, bool canGoOn) override;
  std::uint32_t choose(Choice choice, std::uint32_t options) override;

  PathResult conclude(bool foundErrors);

 private:
  struct Decision {
    ThreadId taken;
    ThreadId last;
    std::uint32_t preemptionsBefore;
    bool lastCanGoOn;
    bool forced;  // the watchdog made it
  };
  struct Sleep {
    ThreadId id;
    std::uint64_t from;
    std::uint64_t until;  // the first decision at which it is awake again
  };

  bool hasIntent(const Thread& actor) const;
  Thread* find(const ThreadId& id) const;
  Thread* byDefault(bool mindSleepers) const;
  Thread& decide();
  bool sleeps(const ThreadId& id, std::uint64_t decision) const;
  void reverse();
  void propose(std::uint64_t decision, std::vector<ThreadId> initials);

  std::vector<Branch> branches_;
  std::size_t nextBranch_ = 0;
  const bool searching_;
  const bool bounded_;
  Grid* grid_ = nullptr;
  std::vector<Thread*> unsettled_;  // actors that may stand before a step that accesses nothing
  std::vector<Decision> decisions_;
  std::optional<ThreadId> last_;
  std::uint32_t preemptions_ = 0;
  std::vector<Sleep> sleeps_;
  Dependence dependence_;
  std::vector<std::uint64_t> races_;  // of the open decision
  std::uint64_t work_ = 0;
  bool oversubscribed_ = false;
  bool streamsHadChoice_ = false;
  bool orderCanShow_ = false;
  PathResult result_;
};

}  // namespace heddle
