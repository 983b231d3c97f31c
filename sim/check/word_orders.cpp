// Writes down what atomic and volatile accesses do, so that search/nondeterminism.cpp can compare two runs.
#include <cstring>

#include "base/digest.h"
#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"
#include "math/atomics.h"

namespace heddle {
namespace {

class WordOrders : public Listener {
 public:
  WordOrders(const Checking& checking, Launch& launch)
      : allocations_(checking.memory.allocations),
        seen_(checking.observations),
        wanted_(checking.options.word),
        launch_(launch) {
    launch.skipInlinedCheck();
  }

  unsigned interests() const override { return kAccessEvents; }

  void accessing(Access& access) override {
    constexpr std::size_t kMostKept = 1 << 20;
    const Site& site = *access.site;
    const Thread& thread = *access.thread;
    if (access.localOrigins != nullptr || (!site.isStrong() && access.operands == nullptr)) return;
    const std::uint64_t word = access.owner != nullptr
                                   ? mix(mix(moment_, access.owner->id), access.pointer - access.owner->sharedPointer)
                                   : scramble(access.address);
    std::array<Bits, 2> operands{};
    if (access.operands != nullptr) std::memcpy(operands.data(), access.operands, site.isAtomic() ? 16 : access.size);
    if (!site.isStrong()) {
      if (access.owner == nullptr) seen_.plainStores[moment_] += mix(mix(word, operands[0]), operands[1]);
      return;
    }
    Bits found = 0;
    std::memcpy(&found, access.bytes, std::min<std::size_t>(access.size, sizeof found));
    const Bits left = site.isAtomic()
                          ? applyAtomic(site.op, site.type, found, operands[0], operands[1], access.owner == nullptr)
                      : site.reads() ? found
                                     : operands[0];
    const std::uint64_t who = mix(mix(moment_, thread.block->id), thread.rank);
    if (word == wanted_ && seen_.updates.size() < kMostKept)
      seen_.updates.push_back(
          {who, left, numberOf(access), std::to_array(thread.index), std::to_array(thread.block->index), operands[0]});
    if (!summaries_.contains(word) && seen_.words.size() >= kMostKept) return;
    const auto [entry, isNew] = summaries_.try_emplace(word, seen_.words.size());
    if (isNew) seen_.words.push_back({word, moment_, 0, 0});
    WordSummary& summary = seen_.words[entry->second];
    summary.left = left;
    if (site.reads() && (site.flags & kResultUnused) == 0) summary.given += mix(who, found);
  }

 private:
  std::uint32_t numberOf(const Access& access) {
    const auto [entry, isNew] = sites_.try_emplace(access.site, seen_.sites.size());
    if (!isNew) return entry->second;
    Finding& finding = seen_.sites.emplace_back(findingAt(launch_, *access.site, "", describeAction(*access.site)));
    placeOf(allocations_, &launch_, access.address, access.site).appendTo(finding);
    seen_.type = static_cast<std::uint8_t>(access.site->type);
    return entry->second;
  }

  const Allocations& allocations_;
  Observations& seen_;
  const std::uint64_t wanted_;
  const Launch& launch_;
  const std::uint64_t moment_ = launch_.spec().moment;
  std::unordered_map<std::uint64_t, std::size_t> summaries_;
  std::map<const Site*, std::uint32_t> sites_;
};

constexpr CheckerKind kWordOrders{"word orders", Stage::Inspects, [](const Checking& checking) {
                                    return checking.options.words ? listenerForEachLaunch<WordOrders>(checking)
                                                                  : nullptr;
                                  }};
HEDDLE_REGISTER_IN(checkerKinds, kWordOrders);

}  // namespace
}  // namespace heddle
