// The decisions of one run of an exhaustive search, and what they ask the search to try next.
//
// A decision picks the actor that makes the next access. search/exhaustive.cpp says how the runs add up to a search.
#pragma once
#include <set>
#include <string>

#include "base/digest.h"
#include "schedule/dependence.h"

namespace heddle {

// An answer of `choose` is named as an actor is: by its place among those asked before the same decision.
inline constexpr std::uint32_t kAnswerLaunch = kWorkLaunch - 1;
constexpr ThreadId answerId(std::uint32_t question, std::uint32_t answer) { return {kAnswerLaunch, question, answer}; }

// Orders the decisions and the questions of a run.
using Moment = std::pair<std::uint64_t, std::uint32_t>;
constexpr Moment momentOf(std::uint64_t decision, const ThreadId& actor) {
  return {decision, actor.launch == kAnswerLaunch ? actor.block : ~std::uint32_t{0}};
}

// At this decision, run `actor`; the runs that begin with one of `explored` there are covered elsewhere.
struct Branch {
  std::uint64_t decision = 0;
  ThreadId actor;
  std::vector<ThreadId> explored;
  std::uint64_t past = 0;  // a digest of all that the run which asked for it had done before the decision
};

// The search must also try one of `initials` at this decision, to reverse a race.
struct Reversal {
  std::uint64_t decision = 0;
  ThreadId taken;
  std::vector<ThreadId> initials;
  std::uint32_t preemptionsBefore = 0;
  bool lastCanGoOn = false;
  ThreadId last;
  std::uint64_t past = 0;
};

struct PathResult {
  std::map<Moment, ThreadId> path;  // what differs from the default; it replays this run
  std::vector<Reversal> reversals;
  std::set<std::string> gaps;  // why reversing these races would not cover everything
  bool redundant = false;      // an equivalent run has been explored
  bool concluded = false;      // otherwise its process was killed, and none of this is known
  bool diverged = false;       // it did not repeat the run from which it was to branch
};

struct PathRequest {
  std::vector<Branch> branches;
  bool searching = false;  // otherwise it only replays
  bool bounded = false;
};

class Decisions {
 public:
  struct Sleep {
    static constexpr std::uint64_t kAsleep = ~std::uint64_t{0};
    ThreadId id;
    std::uint64_t from;
    std::uint64_t until;  // the first decision at which it is awake again
  };

  explicit Decisions(PathRequest request) : request_(std::move(request)) {}

  std::uint64_t count() const { return decisions_.size(); }
  void startLaunch(const LaunchSpec& spec, const ThreadId& work);
  void endLaunch(const LaunchSpec& spec);
  // Answers as the request says, or else with 0, and asks the search to try the other answers.
  std::uint32_t answer(std::uint32_t options);
  // The actor that the request names for the next decision, if it names one.
  const ThreadId* takeBranch() { return takeBranch(momentOf(count(), {})); }
  bool sleeps(const ThreadId& id, std::uint64_t decision) const;
  std::span<Sleep> sleepers() { return sleeps_; }
  void markRedundant();
  void markUnusual(const ThreadId& chosen) { result_.path[momentOf(count(), chosen)] = chosen; }
  // `forced` if the watchdog made it.
  void add(const ThreadId& taken, const ThreadId& last, bool lastCanGoOn, bool forced);
  // False if the search has no use for the access.
  bool noteAccess(const ThreadId& actor, const Footprint& access);
  void noteWait(const std::vector<ThreadId>& waiters, const std::vector<ThreadId>& awaited);
  void noteGap(std::string_view why) { result_.gaps.emplace(why); }
  void noteFollowing(const ThreadId& waiter, const Clock& streams);
  PathResult conclude();

 private:
  struct Decision {
    ThreadId taken;
    ThreadId last;
    std::uint32_t preemptionsBefore;
    bool lastCanGoOn;
    bool forced;
    std::uint64_t past;
  };

  const ThreadId* takeBranch(const Moment& now);
  void reverse();
  void propose(std::uint64_t decision, std::vector<ThreadId> initials);

  const PathRequest request_;
  std::size_t nextBranch_ = 0;
  std::vector<Decision> decisions_;
  std::uint64_t past_ = 0;
  std::uint32_t preemptions_ = 0;
  std::vector<Sleep> sleeps_;
  Dependence dependence_;
  std::vector<std::uint64_t> races_;  // of the open decision
  std::uint64_t work_ = 0;
  bool oversubscribed_ = false;
  bool sawHostThreads_ = false;
  std::uint32_t questions_ = 0;  // since the last decision
  PathResult result_;
};

}  // namespace heddle
