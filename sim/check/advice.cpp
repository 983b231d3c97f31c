// Barriers that ordered nothing, and shared memory that no two threads shared.
//
// Each pair of conflicting accesses in a block needs one of the barriers between them. The advice keeps a set of source
// lines that meets every such need, so all the other barriers can go together.
#include <fmt/format.h>

#include <algorithm>

#include "check/checker.h"
#include "check/describe.h"

namespace heddle {
namespace {

using BarrierId = std::uint32_t;

// The latest access of some kind, and the latest by another thread. Epochs count from 1.
struct Latest {
  std::array<std::uint32_t, 2> epoch{};
  std::array<std::uint32_t, 2> rank{};

  void note(std::uint32_t now, std::uint32_t by) {
    if (rank[0] != by) {
      epoch[1] = epoch[0];
      rank[1] = rank[0];
    }
    epoch[0] = now;
    rank[0] = by;
  }
  std::uint32_t byOtherThan(std::uint32_t thread) const { return rank[0] != thread ? epoch[0] : epoch[1]; }
};

struct Byte {
  Latest reads;
  Latest writes;
  Latest commutes;
};

struct BlockHistory {
  std::vector<BarrierId> passed;
  std::unordered_map<Address, Byte> bytes;
  std::uint32_t lastNeed = 0;  // a need that starts at or before this epoch is met by meeting an earlier one
};

class Advice : public Checker {
 public:
  explicit Advice(Log& log) : log_(log) {}

  void watch(Launch& launch, Ordering& /*ordering*/) override { launch.listen<OfLaunch>(*this, launch); }
  void conclude() override;

 private:
  struct Barrier {
    const Frame* frame;
    std::string kernel;
    bool needed = false;
    std::uint64_t releases = 0;
  };
  struct Sharing {
    const Variable* variable;
    std::string kernel;
    bool shared = false;
  };

  class OfLaunch : public Listener {
   public:
    OfLaunch(Advice& advice, const Launch& launch) : advice_(advice), launch_(launch) {}

    unsigned interests() const override { return kStepEvents; }
    void blockStarted(Block& block) override;
    void barrierReleased(Block& block) override;
    void accessed(const Thread& thread, const Footprint& access) override;

   private:
    Advice& advice_;
    const Launch& launch_;
    std::vector<BlockHistory> blocks_;  // by seat
  };

  BarrierId idOf(const Site& site, const Kernel& kernel);

  Log& log_;
  std::vector<Barrier> barriers_;
  std::map<std::tuple<std::string, unsigned, unsigned>, BarrierId> ids_;
  std::set<std::set<BarrierId>> needs_;
  std::vector<Sharing> variables_;
};

// Removing a barrier means deleting its line, whichever kernels and callers reach it.
BarrierId Advice::idOf(const Site& site, const Kernel& kernel) {
  const Frame* frame = userFrame(site.frame);
  const auto [entry, isNew] = ids_.try_emplace({frame->file, frame->line, frame->column}, barriers_.size());
  if (isNew) barriers_.push_back({frame, kernel.name});
  // Only a plain barrier, in the user's own code, is there for the user to remove.
  if (frame->inLibrary != 0 || (site.flags & kPlainBarrier) == 0) barriers_[entry->second].needed = true;
  return entry->second;
}

void Advice::OfLaunch::blockStarted(Block& block) {
  if (blocks_.size() <= block.seat) blocks_.resize(block.seat + 1);
  blocks_[block.seat] = {};
}

void Advice::OfLaunch::barrierReleased(Block& block) {
  const BarrierId id = advice_.idOf(*block.barrierSite, *launch_.spec().kernel);
  blocks_[block.seat].passed.push_back(id);
  Barrier& barrier = advice_.barriers_[id];
  ++barrier.releases;
  // With fences or polling, a barrier may pass on order from other blocks, which this analysis does not follow.
  if (block.diverged || launch_.spec().has(kOrdersAnything | kPolls | kUsesAsyncCopies)) barrier.needed = true;
}

void Advice::OfLaunch::accessed(const Thread& thread, const Footprint& access) {
  BlockHistory& history = blocks_[thread.block->seat];
  const auto now = static_cast<std::uint32_t>(history.passed.size()) + 1;
  std::uint32_t latestRival = 0;
  bool sharedWithOther = false;
  for (Address at = access.address; at < access.address + access.size; ++at) {
    Byte& byte = history.bytes[at];
    Latest& own = access.effect == Effect::Reads    ? byte.reads
                  : access.effect == Effect::Writes ? byte.writes
                                                    : byte.commutes;
    for (const Latest* other : {&byte.reads, &byte.writes, &byte.commutes}) {
      const std::uint32_t epoch = other->byOtherThan(thread.rank);
      sharedWithOther = sharedWithOther || epoch != 0;
      if (other == &own && access.effect != Effect::Writes) continue;
      // A rival in this very epoch is ordered some other way or not at all. One before it may be hidden, so assume the
      // worst.
      latestRival = std::max(latestRival, epoch == now ? now - 1 : epoch);
    }
    own.note(now, thread.rank);
  }
  if (latestRival > history.lastNeed) {
    advice_.needs_.emplace(history.passed.begin() + latestRival - 1, history.passed.end());
    history.lastNeed = latestRival;
  }
  if (!isShared(access.address)) return;
  const Variable* variable =
      access.site->variable != nullptr ? access.site->variable : launch_.sharedLayout().nearest(access.address);
  std::vector<Sharing>& variables = advice_.variables_;
  auto entry = std::ranges::find(variables, variable, &Sharing::variable);
  if (entry == variables.end()) entry = variables.insert(entry, {variable, launch_.spec().kernel->name});
  entry->shared = entry->shared || sharedWithOther;
}

void Advice::conclude() {
  std::vector<std::set<BarrierId>> needs(needs_.begin(), needs_.end());
  std::ranges::sort(needs, {}, [](const auto& need) { return std::pair{need.size(), need}; });
  for (const std::set<BarrierId>& need : needs) {
    if (std::ranges::none_of(need, [&](BarrierId id) { return barriers_[id].needed; }))
      barriers_[*need.begin()].needed = true;
  }
  for (const Barrier& barrier : barriers_) {
    if (barrier.needed) continue;
    log_.add(
        keyAt(Kind::NeedlessBarrier, barrier.frame, Severity::Note),
        [&] {
          Finding finding;
          finding.kernel = barrier.kernel;
          finding.message = "this barrier ordered nothing on this input";
          finding.locations.push_back(locate(barrier.frame, "no two threads relied on it"));
          finding.help =
              "all the barriers listed can be removed together, if other inputs access memory in the same pattern";
          return finding;
        },
        barrier.releases);
  }
  for (const Sharing& sharing : variables_) {
    const Frame* declaration = sharing.variable->declaration;
    if (sharing.shared || declaration == nullptr || declaration->inLibrary != 0) continue;
    log_.add(keyAt(Kind::UnsharedMemory, sharing.variable, Severity::Note), [&] {
      Finding finding;
      finding.kernel = sharing.kernel;
      finding.variable = sharing.variable->name;
      finding.message = fmt::format("each element of shared `{}` was used by only one thread", finding.variable);
      finding.locations.push_back(locate(declaration, "first used here"));
      finding.help = "a local variable would do, and would leave the shared memory free";
      return finding;
    });
  }
}

constexpr CheckerKind kAdvice{"advice", Stage::Inspects, [](const Checking& checking) -> std::unique_ptr<Checker> {
                                return checking.options.advise ? std::make_unique<Advice>(checking.log) : nullptr;
                              }};
HEDDLE_REGISTER_IN(checkerKinds, kAdvice);

}  // namespace
}  // namespace heddle
