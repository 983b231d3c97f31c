#include "wide/commit.h"

namespace heddle::wide {
namespace {

constexpr PageBits kNoBytes;
constexpr Classes kPlainWrites = classes(Class::Write, Class::BulkWrite);

PageBits marksOf(const OpenPage& open, Classes some) {
  PageBits all;
  for (PageState* page = open.pageStates; page != nullptr; page = page->sibling) {
    forEachBit(some & page->marked, [&](unsigned own) { all.add(*page->marks[own].bits); });
  }
  return all;
}

// Adds the accesses of those of a trace's threads whose bytes are not all in `marks`.
void addUnmarked(std::vector<Trace>& traces, const Trace& trace, const PageBits& marks) {
  const auto add = [&](const Trace& part) {
    if (traces.empty() || !traces.back().absorb(part)) traces.push_back(part);
  };
  if (&marks == &kNoBytes || !trace.isAnyIn(marks)) return add(trace);
  if (trace.isAllIn(marks)) return;
  trace.forEachThread([&](const Trace& one) {
    if (!one.isAllIn(marks)) add(one);
  });
}

// The traces that one worker would have left: in the order of their blocks, and only the first of each action.
std::vector<Trace> merged(const OpenPage& open) {
  std::multimap<Time, Trace> all;
  for (const PageState* page = open.pageStates; page != nullptr; page = page->sibling) {
    for (const Trace& trace : page->traces) all.emplace(timeOf(trace.stamp), trace);
  }
  std::map<std::pair<Action, Stamp>, PageBits> seen;
  std::vector<Trace> first;
  for (const auto& [block, trace] : all) {
    PageBits& alike = seen[{trace.action, trace.stamp & kAtomic}];
    addUnmarked(first, trace, alike);
    trace.addTo(alike);
  }
  return first;
}

}  // namespace

Clash clashOfWorkers(const OpenPage& open) {
  if (open.pageStates == nullptr || open.pageStates->sibling == nullptr) return Clash::None;
  // Of the workers so far.
  Classes untagged = 0;
  Classes marked = 0;
  std::array<std::optional<PageBits>, kClasses> bits;
  Clash found = Clash::None;
  for (const PageState* page = open.pageStates; page != nullptr; page = page->sibling) {
    forEachBit(page->untagged | page->marked, [&](unsigned own) {
      forEachBit(rivalsOf(static_cast<Class>(own)) & (untagged | marked), [&](unsigned rival) {
        if (((page->untagged >> own | untagged >> rival) & 1) != 0) {
          found = std::max(found, Clash::OfBets);
        } else if (page->marks[own].bits->meets(*bits[rival])) {
          found = Clash::OfBytes;
        }
      });
    });
    forEachBit(page->sibling != nullptr ? page->marked : 0, [&](unsigned own) {
      bits[own] ? bits[own]->add(*page->marks[own].bits) : void(bits[own] = *page->marks[own].bits);
    });
    untagged |= page->untagged;
    marked |= page->marked;
  }
  return found;
}

void markWrittenAsSet(const OpenPage& open) {
  for (PageState* page = open.pageStates; page != nullptr && page->unset != nullptr; page = page->sibling) {
    for (const Class own : kLeaveSet) {
      if (const PageBits* written = page->of(own).bits) open.page->markSet(*written, open.length);
    }
  }
}

void findTraces(const OpenPage& open, const Job& job, bool keepsReads, LeftTraces& left) {
  PageBits written = marksOf(open, kPlainWrites);
  left.written = SomeBytes(written);
  left.read = SomeBytes(marksOf(open, classes(Class::Read, Class::Fixed)));
  left.added.clear();
  const bool isShared = open.pageStates->sibling != nullptr;
  const std::vector<Trace> ofAll = isShared ? merged(open) : std::vector<Trace>();
  const std::span<const Trace> all = isShared ? std::span<const Trace>(ofAll) : open.pageStates->traces;
  const auto writes = [](const Trace& trace) { return trace.action == Action::Write; };
  const auto tellsOfRead = [&](const Trace& trace) { return job.memory.sites.of(trace.stamp).followsRead; };
  const bool keepsEarlierReads =
      job.rules.hasEveryWideForm && !std::ranges::all_of(all, writes) &&
      std::ranges::any_of(all, [&](const Trace& trace) { return writes(trace) && !tellsOfRead(trace); });
  if (keepsEarlierReads) {
    written = {};
    for (const Trace& trace : all) {
      if (writes(trace) && tellsOfRead(trace)) trace.addTo(written);
    }
  }
  // A write takes the place of all that comes before it, but for its own thread's read.
  for (const bool isFirstPass : {true, false}) {
    for (const Trace& trace : all) {
      if (isFirstPass != (writes(trace) || !keepsReads)) continue;
      addUnmarked(left.added, trace, writes(trace) || keepsReads || !open.saved ? kNoBytes : written);
      if (keepsEarlierReads && writes(trace)) trace.addTo(written);
    }
    if (!keepsReads) break;
  }
}

void takeLoggedTraces(const OpenPage& open, LeftTraces& left) {
  const std::span<const Trace> traces = open.pageStates->traces;
  PageBits read;
  for (const Trace& trace : traces) {
    if (trace.action == Action::Read) trace.addTo(read);
  }
  left = {SomeBytes(marksOf(open, kPlainWrites)), SomeBytes(read), {traces.begin(), traces.end()}};
}

void addTraces(Page& page, const LeftTraces& left, Time first, const Operation& launch, const Operations& operations) {
  std::uint32_t followed = 0;  // the serial of an operation
  // Whatever races with such a trace races with this launch too.
  std::erase_if(page.traces, [&](const Trace& old) {
    if (left.written.hold(old)) return true;
    if (old.action != Action::Read || !left.read.hold(old)) return false;
    const Time time = timeOf(old.stamp);
    if (operations.serialAt(time) != followed && !operations.operationAt(time).precedes(launch.known.streams))
      return false;
    return followed = operations.serialAt(time), true;
  });
  const std::size_t kept = page.traces.size();
  page.traces.insert(page.traces.end(), left.added.begin(), left.added.end());
  for (Trace& trace : std::span(page.traces).subspan(kept)) {
    assert(trace.threads != 0 && trace.offset + trace.length() <= kPage);
    trace.stamp += stampAt(first);
  }
}

}  // namespace heddle::wide
