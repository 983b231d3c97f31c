#include "wide/divider.h"

#include "base/digest.h"

namespace heddle::wide {
namespace {

// Beyond so many, the blocks that a launch leaves are not looked for.
constexpr unsigned kMostDivisions = 24;

}  // namespace

Divider::Divider(Job& job, Needs& needs) : job_(job), needs_(needs) {
  if (job.variesSchedule() && job.seesSchedule() && !needs.sample) needs.sample = {Reason::Schedule};
}

// A grid that meets needs all its blocks, and traces do not serve accepted lines.
bool Divider::mayDivide() const {
  return job_.checks && !job_.spec.has(kHasAcceptedSites) && job_.groupCount() > 1 && !job_.keepsToThreads() &&
         job_.rules.dividesLaunches;
}

// 0 if it would be too large a part.
std::uint32_t Divider::groupsInSample() const {
  const std::uint32_t groups = job_.groupCount();
  if (!mayDivide()) return 0;
  return groups >= 8 ? std::clamp(groups / 64, 2U, 4U) : job_.spec.machine.engine == kAlwaysWide ? 1 : 0;
}

bool Divider::prepare() {
  job_.variant.readsUnset = needs_.readsUnset;
  job_.isShuffled = needs_.shuffle && job_.canShuffle();
  job_.hasFlags = needs_.log;
  // CUB's scans wait for earlier blocks on the strength of what hardware does.
  job_.startsInOrder = needs_.order || job_.spec.kernel->isLibrarys();
  if (!needs_.sample || job_.isSampled) return true;
  const std::uint32_t count = groupsInSample();
  if (count == 0) return false;
  job_.isSampled = true;
  const std::uint32_t last = job_.groupCount() - count;
  const std::uint32_t first =
      job_.startsInOrder ? last : mix(job_.spec.serial, job_.spec.machine.warpSeed) % (last + 1);
  if (!division_) division_.emplace();
  for (std::uint32_t group = first; group < first + count; ++group) job_.leaveOut(job_.blockOf(group, 0), *division_);
  return true;
}

bool Divider::findsNeed(const Doubt& doubt) {
  if (!job_.rules.hasEveryWideForm) return false;
  switch (doubt.reason) {
    case Reason::CopiesUnset:
      needs_.readsUnset = needs_.readsUnset == 0 && !job_.isStressed ? doubt.import : WideVariant::kEverySite;
      return true;
    case Reason::Flags: return !std::exchange(needs_.log, true);
    case Reason::Schedule:
      if (job_.canShuffle() && !std::exchange(needs_.shuffle, true)) return true;
      if (needs_.sample || groupsInSample() == 0) return false;
      needs_.sample = doubt;
      return true;
    case Reason::Waiting:
      if (job_.startsInOrder || !(job_.isShuffled || job_.isSampled)) return false;
      divideAnew(std::nullopt);
      return needs_.order = true;
    default: return false;
  }
}

void Divider::divideAnew(std::optional<Division> division) {
  division_ = std::move(division);
  job_.isSampled = false;
  // Without a division, there is nobody to count them.
  job_.variant.usesUnset = job_.variant.usesUnset && division_;
}

// A few blocks are quicker to leave, and threads then give exact counts.
bool Divider::findsRecurrence(const Division& found) {
  const unsigned few = job_.spec.machine.engine == kAlwaysWide ? 1 : 4;
  const auto recurs = [&](Reason reason) { return found.doubts.contains(reason) && found.doubts.at(reason) > few; };
  const bool races = recurs(Reason::Race) && job_.isSimplyOrdered() && !std::exchange(hasCountedRaces_, true);
  const bool uses = recurs(Reason::Unset) && !job_.spec.has(kOfTriton | kUsesWarpgroups) &&
                    !std::exchange(job_.variant.usesUnset, true);
  if (!races && !uses) return false;
  divideAnew(Division{.countsRaces = races || found.countsRaces});
  divisions_ = 0;
  return true;
}

bool Divider::learn(const Doubt& doubt, bool failed, std::optional<Division> found) {
  if (findsNeed(doubt)) return true;
  if (found && isOfOneBlock(doubt.reason) && findsRecurrence(*found)) return first_ = first_.value_or(doubt), true;
  const bool wasDivided = division_.has_value();
  // An assertion that this order has failed may hold in the next.
  const bool goesOn = mayDivide() && isOfOneBlock(doubt.reason) && !(wasDivided && failed) &&
                      !(job_.isShuffled && doubt.reason == Reason::Fails) && ++divisions_ <= kMostDivisions;
  const bool wasInterleaved = job_.isShuffled && !wasDivided;
  if (!first_ && !(goesOn && wasInterleaved)) first_ = doubt;
  if (!goesOn) return false;
  division_ = std::move(found).value_or(Division{});
  if (wasInterleaved) {
    ofInterleaving_ = doubt;
    // Several workers cannot follow what blocks hand to each other, and with one no two blocks contend.
    if (doubt.hasPartner && job_.spec.has(kOrdersAnything)) needs_.sample = {Reason::Schedule, doubt.site};
  } else if (!wasDivided && !doubt.hasPartner) {
    // Otherwise only traces tell which other block has a part in it.
    job_.leaveOut(doubt.block, *division_);
  }
  return division_->remainder.blocks.size() < job_.spec.blockCount();
}

std::optional<Doubt> Divider::unexplained(const Division& kept, bool hasReleased) const {
  const std::size_t sampled = job_.isSampled ? std::size_t{groupsInSample()} * job_.groupSize() : 0;
  const bool isExplained = kept.remainder.blocks.size() > sampled || (job_.isSampled && hasReleased);
  return isExplained ? std::nullopt : ofInterleaving_;
}

}  // namespace heddle::wide
