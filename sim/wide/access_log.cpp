#include "wide/access_log.h"

#include "order/keys.h"
#include "wide/worker.h"

namespace heddle::wide {
namespace {

constexpr std::size_t kMostEntries = 1 << 22;
constexpr std::size_t kMostTracesInPage = 1 << 16;

Trace partOf(const Trace& trace, unsigned first, unsigned threads) {
  Trace part = trace.ofThread(first);
  part.threads = threads;
  return part;
}

}  // namespace

void AccessLog::beginAttempt() {
  uncovered_.clear();
  released_.clear();
  polled_.clear();
}

void AccessLog::add(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size) {
  Worker& worker = *me.worker;
  const Site& site = *state.traced;
  const Use use = heddle::useOf(site, worker.attempt->job.spec.has(kPolls), false);
  const Stamp stamp = firstStampOf(worker.running().id) | stampOf(site) | (use == Use::AtomicWrite ? kAtomic : 0);
  const bool isBulk = me.behalf >= Behalf::Bulk;
  const Region& region = *state.region;
  hasCopies_ = hasCopies_ || isBulk || me.behalf == Behalf::Copy;
  if (entries_.size() > kMostEntries) worker.leave(Reason::Flags, state.site);
  for (std::uint32_t left = lanes; left != 0;) {
    const unsigned lane = std::countr_zero(left);
    const std::uint32_t offset = me.offsets[lane];
    const unsigned count = me.reach.isStraight && !isBulk
                               ? std::min<unsigned>(std::countr_one(left >> lane), (kPage - offset % kPage) / size)
                               : 1;
    left &= ~1U << (lane + count - 1);
    const Stamp thread = Stamp{me.tag % kTick + (isBulk ? me.issuer : lane)} << kThreadShift;
    entries_.push_back(
        {region.pageStates[offset / kPage],
         Trace::of(stamp | thread, offset % kPage, size, count, heddle::isPlain(use) ? site.action : Action::Atomic),
         me.time(), use, !isAmong(state.own, kNeverOrdered)});
    if (heddle::isPlain(use) || (site.flags & kPolled) == 0 || !site.reads()) continue;
    for (unsigned i = 0; i < count; ++i) {
      const Address word = region.base + offset + Address{i} * size;
      if (polled_.empty() || polled_.back() != word) polled_.push_back(word);
    }
  }
}

void AccessLog::forEachTime(const TimeVisitor& visit) {
  for (Entry& entry : entries_) visit(entry.time);
}

// Into runs of lanes that the same releases cover.
std::vector<AccessLog::Entry> AccessLog::split(std::span<const Clocks::Standing> releases) const {
  std::vector<Entry> parts;
  parts.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const unsigned first = threadOf(entry.trace.stamp);
    std::array<std::uint32_t, std::numeric_limits<Cover>::digits> covered;
    std::uint32_t changes = 0;  // the threads that differ from the next
    for (std::size_t i = 0; i < releases.size(); ++i) {
      const std::uint32_t lanes =
          entry.isCoverable ? releases[i].release.lanesBefore(first / kWarpSize, entry.time) : 0;
      covered[i] = lanes >> first % kWarpSize;
      changes |= covered[i] ^ covered[i] >> 1;
    }
    changes |= 1U << (entry.trace.threads - 1);
    for (unsigned begin = 0, count = 0; begin < entry.trace.threads; begin += count) {
      count = std::countr_zero(changes >> begin) + 1;
      Entry& part = parts.emplace_back(entry);
      part.trace = partOf(entry.trace, begin, count);
      for (std::size_t i = 0; i < releases.size(); ++i) part.cover |= (covered[i] >> begin & 1) << i;
    }
  }
  return parts;
}

bool AccessLog::leaveTraces(Worker& worker, std::span<const Entry> entries, std::span<const Cover> covers) {
  Traced ofBlock;
  const Entry* last = nullptr;
  PageBits* traced = nullptr;
  for (const Entry& entry : entries) {
    const auto keyOf = [](const Entry& one) { return Traced::key_type(one.page, one.cover, one.use); };
    if (last == nullptr || keyOf(*last) != keyOf(entry))
      traced = &(entry.cover != 0 ? ofBlock : uncovered_)[keyOf(entry)];
    last = &entry;
    if (entry.trace.isAllIn(*traced)) continue;
    entry.trace.addTo(*traced);
    Trace trace = entry.trace;
    trace.stamp += stampAt(std::ranges::find(covers, entry.cover) - covers.begin());
    if (worker.trace(*entry.page, trace) == kMostTracesInPage) return false;
  }
  return true;
}

bool AccessLog::endBlock(Worker& worker) {
  const std::vector<Clocks::Standing> releases = worker.clocks.standingReleases();
  if (releases.size() > std::numeric_limits<Cover>::digits) return false;
  const std::vector<Entry> entries = releases.empty() ? std::vector<Entry>() : split(releases);
  std::vector<Cover> covers{0};
  for (const Entry& entry : entries) {
    if (std::ranges::count(covers, entry.cover) == 0) covers.push_back(entry.cover);
    if (covers.size() > Operations::kChunk) return false;
  }
  std::ranges::sort(covers, std::greater());
  const auto isApart = [](Cover earlier, Cover later) { return (later & ~earlier) != 0; };
  if (std::ranges::adjacent_find(covers, isApart) != covers.end() ||
      !leaveTraces(worker, releases.empty() ? entries_ : entries, covers))
    return false;

  const Job& job = worker.attempt->job;
  const std::uint32_t block = worker.running().id;
  // None of the block's own is in a sequence that it has heard.
  std::vector<Clock> clocks(releases.size());
  for (std::size_t i = 0; i < releases.size(); ++i) {
    for (const WarpClock::Heard& heard : releases[i].release.clock.heard()) clocks[i].join(released_[heard.sequence]);
    const auto times = static_cast<Time>(std::ranges::count_if(covers, [&](Cover cover) { return cover >> i & 1; }));
    clocks[i].raise(Keys{job.operation, block}.wholeBlock(),
                    job.operations.now() + timeOf(firstStampOf(block)) + times);
  }
  for (std::size_t i = 0; i < releases.size(); ++i) released_[releases[i].sequence].join(clocks[i]);
  return true;
}

void AccessLog::publish(const Job& job, const Clocks& clocks) const {
  Releases& releases = job.releases;
  for (const Address word : polled_) releases.polled.insert(Releases::wordOf(word));
  clocks.forEachReleasedWord([&](Address word, const ReleaseSequence* sequence, Scope scope) {
    Knowledge known{.acquired = released_.at(sequence)};
    known.released = known.acquired;
    if (!job.operations.isOnlyUnsettled()) known.join(job.operation.known);
    releases.add(word, job.operation, known, scope == Scope::System ? known : Knowledge{});
  });
}

}  // namespace heddle::wide
