#include "devices/postponed_traces.h"

#include <algorithm>

#include "wide/commit.h"

namespace heddle {

bool PostponedTraces::followsChain(const Operation& launch) const {
  return chain_.empty() || chain_.back().first < operations_.floor() ||
         operations_.operationAt(chain_.back().first).precedes(launch.known.streams);
}

bool PostponedTraces::isClear(const PageRecord& record, const Operation& launch) const {
  return std::ranges::any_of(chain_, [&](const Link& link) { return link.record.get() == &record; }) &&
         followsChain(launch);
}

void PostponedTraces::add(std::shared_ptr<const PageRecord> record, Operation& launch, std::uint32_t blocks) {
  if (chain_.size() == kLongest || !followsChain(launch)) end();
  std::erase_if(chain_, [&](const Link& link) { return link.record == record; });
  record->forEachBuffer(memory_, [&](const Allocation& allocation) { allocation.beforeLooking = &onLooking_; });
  chain_.push_back({std::move(record), operations_.takeClosedChunks(launch, blocks)});
}

void PostponedTraces::putInPages() {
  if (chain_.empty() || chain_.back().isInPages) return;
  std::vector<Link> due;
  for (Link& link : chain_) {
    if (!std::exchange(link.isInPages, true) && link.first >= operations_.floor()) due.push_back(link);
  }
  const bool wasOnlyLooking = std::exchange(isOnlyLooking, true);
  for (const Link& link : due) {
    link.record->forEachTraced(memory_, [&](Page& page, const LeftTraces& left) {
      page.forgetBefore(operations_.floor());
      wide::addTraces(page, left, link.first, operations_.operationAt(link.first), operations_);
    });
  }
  isOnlyLooking = wasOnlyLooking;
}

void PostponedTraces::end() {
  putInPages();
  for (const Link& link : std::exchange(chain_, {}))
    link.record->forEachBuffer(memory_, [](const Allocation& allocation) { allocation.beforeLooking = nullptr; });
}

}  // namespace heddle
