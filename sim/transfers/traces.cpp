#include "transfers/traces.h"

namespace heddle {
namespace {

bool addTrace(Page& page, const Trace& trace, const Knowledge& known, const Operations& operations) {
  if (page.inCells || page.traces.size() > Page::kMostTraces) return false;
  page.forgetBefore(operations.floor());
  Time passed = 0;
  for (const Trace& earlier : page.traces) {
    const Time time = timeOf(earlier.stamp);
    if (time == passed || time == timeOf(trace.stamp) || !earlier.overlaps(trace.offset, trace.size) ||
        (trace.action == Action::Read && earlier.action == Action::Read))
      continue;
    if (!operations.operationAt(time).precedes(known.streams)) return false;
    passed = time;
  }
  if (trace.action == Action::Write) {
    std::erase_if(page.traces, [&](const Trace& old) {
      return old.offset >= trace.offset && old.offset + old.length() <= trace.offset + trace.length();
    });
  }
  if (trace.stamp == 0) return true;
  // The host mostly goes through memory in order, a word at a time.
  Trace* last = page.traces.empty() ? nullptr : &page.traces.back();
  if (last == nullptr || last->stamp != trace.stamp || trace.offset < last->offset ||
      trace.offset > last->offset + last->size) {
    page.traces.push_back(trace);
  } else {
    last->size = std::max<unsigned>(last->size, trace.offset + trace.size - last->offset);
  }
  return true;
}

}  // namespace

bool traceOrMaterialise(Device& device, const Allocation& allocation, const PagePart& part,
                        const TracedAccess& access) {
  if (addTrace(part.page, Trace::of(access.stamp, part.begin, part.length, 1, access.action), access.known,
               device.operations()))
    return true;
  device.memory().materialise(allocation, part.address, part.length);
  return false;
}

}  // namespace heddle
