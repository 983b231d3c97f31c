#include "wide/commit.h"

namespace heddle::wide {
namespace {

bool conflict(const Sheet& a, const Sheet& b) {
  bool found = false;
  forEachBit(a.loose | a.marked, [&](unsigned own) {
    forEachBit(rivalsOf(static_cast<Class>(own)) & (b.loose | b.marked), [&](unsigned rival) {
      found = found || ((a.loose >> own | b.loose >> rival) & 1) != 0 || a.marks[own].bits->meets(*b.marks[rival].bits);
    });
  });
  return found;
}

PageBits marksOf(const OpenPage& open, Class own) {
  PageBits all;
  for (Sheet* sheet = open.sheets; sheet != nullptr; sheet = sheet->sibling) {
    if (const PageBits* bits = sheet->of(own).bits) all.add(*bits);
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
  for (const Sheet* sheet = open.sheets; sheet != nullptr; sheet = sheet->sibling) {
    for (const Trace& trace : sheet->traces) all.emplace(timeOf(trace.stamp), trace);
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
  for (const Sheet* one = open.sheets; one != nullptr; one = one->sibling) {
    for (const Sheet* other = one->sibling; other != nullptr; other = other->sibling) {
      if (conflict(*one, *other)) return true;
    }
  }
  return false;
}

void markWrittenAsSet(const OpenPage& open) {
  for (Sheet* sheet = open.sheets; sheet != nullptr && sheet->unset != nullptr; sheet = sheet->sibling) {
    for (const Class own : kSetters) {
      if (const PageBits* written = sheet->of(own).bits) open.page->markSet(*written, open.length);
    }
  }
}

void leaveTraces(const OpenPage& open, Time first, const Operation& launch, const Operations& operations) {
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
  const bool isShared = open.sheets->sibling != nullptr;
  const std::vector<Trace> ofAll = isShared ? merged(open) : std::vector<Trace>();
  thread_local std::vector<Trace> added;
  added.clear();
  for (Trace trace : isShared ? std::span<const Trace>(ofAll) : open.sheets->traces) {
    const Time block = timeOf(trace.stamp);
    trace.stamp += stampAt(first + block * Operations::kChunk) - stampAt(block);
    addUnmarked(added, trace, trace.action == Action::Write ? kNone : written);
  }
  kept.insert(kept.end(), added.begin(), added.end());
}

}  // namespace heddle::wide
