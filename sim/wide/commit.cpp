#include "wide/commit.h"

namespace heddle::wide {
namespace {

bool conflict(const PageState& a, const PageState& b) {
  bool found = false;
  forEachBit(a.untagged | a.marked, [&](unsigned own) {
    forEachBit(rivalsOf(static_cast<Class>(own)) & (b.untagged | b.marked), [&](unsigned rival) {
      found = found || ((a.untagged >> own | b.untagged >> rival) & 1) != 0 ||
              a.marks[own].bits->meets(*b.marks[rival].bits);
    });
  });
  return found;
}

PageBits marksOf(const OpenPage& open, Class own) {
  PageBits all;
  for (PageState* page = open.pageStates; page != nullptr; page = page->sibling) {
    if (const PageBits* bits = page->of(own).bits) all.add(*bits);
  }
  return all;
}

// Adds the accesses of those of a trace's threads whose bytes are not all in `marks`.
void addUnmarked(std::vector<Trace>& traces, const Trace& trace, const PageBits& marks) {
  const auto add = [&](const Trace& part) {
    if (traces.empty() || !traces.back().absorb(part)) traces.push_back(part);
  };
  if (!marks.anyIn(trace.offset, trace.length())) return add(trace);
  if (marks.allIn(trace.offset, trace.length())) return;
  for (unsigned thread = 0; thread < trace.threads; ++thread) {
    if (const Trace one = trace.ofThread(thread); !marks.allIn(one.offset, one.size)) add(one);
  }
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
    alike.set(trace.offset, trace.length());
  }
  return first;
}

}  // namespace

bool workersConflict(const OpenPage& open) {
  for (const PageState* one = open.pageStates; one != nullptr; one = one->sibling) {
    for (const PageState* other = one->sibling; other != nullptr; other = other->sibling) {
      if (conflict(*one, *other)) return true;
    }
  }
  return false;
}

void markWrittenAsSet(const OpenPage& open) {
  for (PageState* page = open.pageStates; page != nullptr && page->unset != nullptr; page = page->sibling) {
    for (const Class own : kSetters) {
      if (const PageBits* written = page->of(own).bits) open.page->markSet(*written, open.length);
    }
  }
}

void leaveTraces(const OpenPage& open, Time first, const Operation& launch, const Operations& operations,
                 bool keepsReads) {
  static constexpr PageBits kNone;
  const PageBits written = marksOf(open, Class::Write);
  const PageBits read = marksOf(open, Class::Read);
  std::vector<Trace>& kept = open.page->traces;
  // Whatever races with such a trace races with this launch too.
  std::erase_if(kept, [&](const Trace& old) {
    return written.allIn(old.offset, old.length()) ||
           (old.action == Action::Read && read.allIn(old.offset, old.length()) &&
            operations.operationAt(timeOf(old.stamp)).precedes(launch.known.streams));
  });
  const bool isShared = open.pageStates->sibling != nullptr;
  const std::vector<Trace> ofAll = isShared ? merged(open) : std::vector<Trace>();
  thread_local std::vector<Trace> added;
  added.clear();
  for (Trace trace : isShared ? std::span<const Trace>(ofAll) : open.pageStates->traces) {
    const Time block = timeOf(trace.stamp);
    trace.stamp += stampAt(first + block * Operations::kChunk) - stampAt(block);
    addUnmarked(added, trace, trace.action == Action::Write || keepsReads ? kNone : written);
  }
  // A write takes the place of all that comes before it.
  const auto comesFirst = [&](const Trace& trace) { return !keepsReads || trace.action == Action::Write; };
  std::ranges::copy_if(added, std::back_inserter(kept), comesFirst);
  std::ranges::remove_copy_if(added, std::back_inserter(kept), comesFirst);
}

}  // namespace heddle::wide
