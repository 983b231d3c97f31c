// Dynamic partial-order reduction with source sets and sleep sets (Abdulla, Aronis, Jonsson and Sagonas 2014).
//
// It departs from the paper in not going depth first. Each run returns the races that it saw, and each race that no
// branch yet reverses adds one. A branch sleeps on those that were added to its node before it, whether or not they
// have run, so branches may run in any order, and many at once. They run in waves of a fixed size, which keeps the
// result independent of the number of jobs. The tree keeps only the nodes that have more than one branch.
//
// Shards cannot talk. Each grows the top of the tree in the same way, until there are enough branches to deal out. A
// run may later add a branch to that top, which more than one shard may then take, so the likely ones are added first.
#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "search/search.h"

namespace heddle {
namespace {

constexpr std::size_t kWave = 32;
constexpr std::size_t kBranchesPerShard = 16;
constexpr std::size_t kTooFewToShare = 16;

// A run, as its last branch and the run that this branched from.
struct Node {
  std::shared_ptr<Node> parent;
  Branch branch;
  std::uint64_t number;
  std::map<Moment, std::vector<ThreadId>> tried;  // for decisions after the branch: the actors tried there
};

std::vector<Branch> branchesTo(const Node& leaf) {
  std::vector<Branch> branches;
  for (const Node* node = &leaf; node->parent; node = node->parent.get()) branches.push_back(node->branch);
  std::ranges::reverse(branches);
  return branches;
}

class Exhaustion {
 public:
  explicit Exhaustion(Exploration& exploration) : exploration_(exploration), options_(exploration.options) {}

  void run() {
    waiting_.push_back(std::make_shared<Node>());
    const std::uint64_t shards = options_.shard.count;
    if (shards > 1 && !takeShare()) return;
    while (hasWork()) {
      if (!runWave() || !probe()) return;
    }
    Report& report = exploration_.tally.soFar();
    if (!waiting_.empty() || dropped_) {
      exploration_.cutShort(
          fmt::format("The search stopped at its budget of {} schedules; --schedules raises it.", budget_));
    } else {
      report.coverage = gaps_.empty() && shards == 1 ? Coverage::Complete : Coverage::Bounded;
      if (gaps_.empty() && shards != 1) report.shares = {{.exhausted = true}};
    }
    for (const std::string& gap : gaps_) report.notices.push_back(fmt::format("The search is not complete: {}.", gap));
  }

 private:
  bool hasWork() const { return !waiting_.empty() && done_ < budget_ && runs_ < 8 * budget_; }

  // A racy program's tree can be too large to finish, and its first branches are all alike. So if that is plain, the
  // search samples for a while.
  bool probe() {
    constexpr std::uint64_t kMostProbes = 1000;
    if (!sampler_ || (waiting_.size() <= budget_ && gaps_.empty())) return true;
    const Sampler sampler = *sampler_;
    sampler_.reset();
    const std::uint64_t count = std::min(kMostProbes, (budget_ - done_) / 8 * 7);
    for (std::uint64_t index = 1; index <= count; ++index) {
      const Plan plan = sampler.planOf(index);
      if (!exploration_.count(exploration_.runner.run(exploration_.request(plan)), plan, done_++, budget_))
        return false;
    }
    return true;
  }

  // Leaves waiting only the branches that are this shard's.
  bool takeShare() {
    const auto [shard, shards] = options_.shard;
    inCommon_ = true;
    const std::uint64_t enough = shards * kBranchesPerShard;
    while (hasWork() &&
           (done_ + waiting_.size() <= kTooFewToShare || waiting_.size() < std::min(enough, done_ / 4 + shards))) {
      if (!runWave()) return false;
      if (done_ + waiting_.size() <= kTooFewToShare) continue;
      for (const auto& [owner, reversal] : std::exchange(likely_, {})) branch(owner, reversal);
      // The earliest branches lead to the largest subtrees.
      std::ranges::sort(waiting_, std::greater{},
                        [](const auto& node) { return std::pair{node->branch.decision, node->number}; });
    }
    inCommon_ = false;
    const auto all = std::exchange(waiting_, {});
    for (std::size_t place = shard; place < all.size(); place += shards) waiting_.push_back(all[place]);
    return true;
  }

  // Where a run has a race, any actor that races in it may turn out to be needed.
  void noteLikelyBranches(const std::shared_ptr<Node>& node, const std::vector<Reversal>& reversals) {
    constexpr std::size_t kMostRacers = 16;
    std::set<ThreadId> racers;
    for (const Reversal& reversal : reversals) {
      if (reversal.taken.launch != kAnswerLaunch) racers.insert({reversal.taken, reversal.initials.front()});
    }
    if (racers.size() > kMostRacers || reversals.size() > kMostRacers * kMostRacers || options_.preemptions) return;
    for (Reversal reversal : reversals) {
      for (const ThreadId& racer : racers) {
        reversal.initials = {racer};
        if (reversal.taken.launch != kAnswerLaunch) likely_.emplace_back(node, reversal);
      }
    }
  }

  bool runWave() {
    const std::size_t size = std::min<std::uint64_t>({kWave, waiting_.size(), budget_ - done_});
    const std::vector wave(waiting_.rbegin(), waiting_.rbegin() + static_cast<std::ptrdiff_t>(size));
    waiting_.resize(waiting_.size() - size);
    const Machine machine = machine_;
    std::size_t started = 0;
    for (std::size_t i = 0; i < wave.size(); ++i) {
      for (; started < std::min(wave.size(), i + exploration_.runner.capacity()); ++started) {
        Request request = exploration_.request({machine});
        request.path = {branchesTo(*wave[started]), true, options_.preemptions.has_value()};
        exploration_.runner.start(request);
      }
      RunResult result = exploration_.runner.finishOldest();
      PathResult& path = result.path;
      if (runs_++ == 0) {
        machine_ = exploration_.machineAfter(result);
        if (hasRace(result) && !options_.preemptions && options_.shard.index == 0)
          sampler_.emplace(exploration_, "random", result);
      }
      if (path.diverged)
        gaps_.emplace("a run did not repeat the one that it branched from, so the host is not deterministic");
      if (!path.concluded) {
        gaps_.emplace("a run ended before it could say what else to try");
        for (const Branch& taken : branchesTo(*wave[i])) path.path[momentOf(taken.decision, taken.actor)] = taken.actor;
      }
      for (const Reversal& reversal : path.reversals) branch(wave[i], reversal);
      if (inCommon_) noteLikelyBranches(wave[i], path.reversals);
      // What a run found after it had diverged may show in no other.
      if (path.redundant && !path.diverged) continue;
      gaps_.merge(path.gaps);
      const Plan plan = PathRun::toPlan(machine, path);
      const std::uint64_t index = done_++;
      // The runs that all shards make are the first one's.
      const bool counts = !inCommon_ || options_.shard.index == 0 || result.interrupted;
      if (counts && !exploration_.count(std::move(result), plan, index, budget_)) return false;
    }
    return true;
  }

  void branch(std::shared_ptr<Node> owner, const Reversal& reversal) {
    const Moment moment = momentOf(reversal.decision, reversal.taken);
    while (owner->parent && moment <= momentOf(owner->branch.decision, owner->branch.actor)) owner = owner->parent;
    std::vector<ThreadId>& tried = owner->tried[moment];
    if (tried.empty()) tried.push_back(reversal.taken);
    if (std::ranges::find_first_of(reversal.initials, tried) != reversal.initials.end()) return;

    const auto cost = [&](const ThreadId& actor) { return reversal.lastCanGoOn && actor != reversal.last ? 1U : 0U; };
    const ThreadId actor = *std::ranges::min_element(reversal.initials, {}, cost);
    if (options_.preemptions && reversal.preemptionsBefore + cost(actor) > *options_.preemptions) {
      gaps_.insert(
          fmt::format("it left out schedules with more than {}", countOf(*options_.preemptions, "preemption")));
      return;
    }
    if (waiting_.size() > 8 * budget_ + kWave) {
      dropped_ = true;
      return;
    }
    // Under a bound, a sibling's subtree may be cut, so it cannot be trusted to cover anything.
    const std::vector<ThreadId> explored = options_.preemptions ? std::vector<ThreadId>{} : tried;
    waiting_.push_back(
        std::make_shared<Node>(Node{owner, {reversal.decision, actor, explored, reversal.past}, ++nodes_, {}}));
    tried.push_back(actor);
  }

  Exploration& exploration_;
  const Options& options_;
  const std::uint64_t budget_ = options_.schedules.value_or(100'000);
  Machine machine_ = exploration_.machine();
  std::vector<std::shared_ptr<Node>> waiting_;
  std::set<std::string> gaps_;
  std::optional<Sampler> sampler_;  // until it has probed
  std::uint64_t nodes_ = 0;
  std::uint64_t runs_ = 0;
  std::uint64_t done_ = 0;  // runs that were not redundant
  bool dropped_ = false;
  bool inCommon_ = false;
  std::vector<std::pair<std::shared_ptr<Node>, Reversal>> likely_;
};

}  // namespace

void exhaust(Exploration& exploration) { Exhaustion(exploration).run(); }

}  // namespace heddle
