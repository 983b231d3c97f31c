#include "check/advice.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle {

void Advice::Latest::note(std::uint32_t now, std::uint32_t by) {
  if (rank[0] != by) {
    epoch[1] = epoch[0];
    rank[1] = rank[0];
  }
  epoch[0] = now;
  rank[0] = by;
}

// Removing a barrier means deleting its line, whichever kernels and callers reach it.
Advice::BarrierId Advice::idOf(const Site& site) {
  const Frame* frame = userFrame(site.frame);
  const auto [entry, isNew] = ids_.try_emplace({frame->file, frame->line, frame->column}, barriers_.size());
  if (isNew) barriers_.push_back({frame, grid_->launch().kernel->name});
  // Only a plain barrier, in the user's own code, is there for the user to remove.
  if (frame->inLibrary != 0 || (site.flags & kPlainBarrier) == 0) barriers_[entry->second].needed = true;
  return entry->second;
}

void Advice::blockStarted(Block& block) {
  if (blocks_.size() <= block.slot) blocks_.resize(block.slot + 1);
  blocks_[block.slot] = {};
}

void Advice::barrierReleased(Block& block) {
  const BarrierId id = idOf(*block.barrierSite);
  blocks_[block.slot].passed.push_back(id);
  ++barriers_[id].releases;
  // With fences or polling, a barrier may pass on order from other blocks, which this analysis does not follow.
  if (block.diverged || (grid_->launch().features & (kOrdersAnything | kPolls | kUsesAsyncCopies)) != 0)
    barriers_[id].needed = true;
}

void Advice::accessed(const Thread& thread, const Access& access) {
  BlockHistory& history = blocks_[thread.block->slot];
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
    needs_.emplace(history.passed.begin() + latestRival - 1, history.passed.end());
    history.lastNeed = latestRival;
  }
  if (!isShared(access.address)) return;
  const Variable* variable =
      access.site->variable != nullptr ? access.site->variable : atlas_.nearestShared(access.address);
  auto entry = std::ranges::find(variables_, variable, &Sharing::variable);
  if (entry == variables_.end()) entry = variables_.insert(entry, {variable, grid_->launch().kernel->name});
  entry->shared = entry->shared || sharedWithOther;
}

void Advice::conclude(Log& log) {
  std::vector<std::set<BarrierId>> needs(needs_.begin(), needs_.end());
  std::ranges::sort(needs, {}, [](const auto& need) { return std::pair{need.size(), need}; });
  for (const std::set<BarrierId>& need : needs) {
    if (std::ranges::none_of(need, [&](BarrierId id) { return barriers_[id].needed; }))
      barriers_[*need.begin()].needed = true;
  }
  for (const Barrier& barrier : barriers_) {
    if (barrier.needed) continue;
    log.add(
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
    log.add(keyAt(Kind::UnsharedMemory, sharing.variable, Severity::Note), [&] {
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

}  // namespace heddle
