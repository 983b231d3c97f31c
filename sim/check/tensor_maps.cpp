// A copy may read its tensor map until it is complete, or until its thread has waited for a bulk group.
//
// An edit counts only once it is released, so that is where the map is compared with what the copy found. The manual
// asks for the wait, and an H100 did not go wrong without it, so this is a warning.
#include <cstring>
#include <map>

#include "abi/async_proxy.h"
#include "check/checker.h"
#include "check/describe.h"

namespace heddle {
namespace {

class TensorMaps : public Listener {
 public:
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kUsesAsyncProxy); }

  TensorMaps(const Checking& checking, const Launch& launch, const Ordering& ordering)
      : checking_(checking), launch_(launch), ordering_(ordering) {}

  unsigned interests() const override { return kAccessEvents; }

  void accessing(Access& access) override {
    if (access.site->name != kTensorMap.data()) {
      if (access.time == 0 || issuing_ == nullptr || access.thread != issuing_->issuer) return void(issuing_ = nullptr);
      if (issuing_->times.empty() || issuing_->times.back() != access.time) issuing_->times.push_back(access.time);
    } else if (!isLocal(access.pointer) && (issuing_ == nullptr || !issuing_->times.empty())) {
      issuing_ = &(uses_[access.thread->block][access.address] = {access.site, access.thread, access.bytes});
      std::memcpy(issuing_->asFound.data(), access.bytes, sizeof(TensorMap));
    }
  }

  void groupsAwaited(const Thread& thread) override {
    issuing_ = nullptr;
    std::erase_if(uses_[thread.block], [&](const auto& use) { return use.second.issuer == &thread; });
  }

  void releasingMaps(const Thread& thread) override {
    issuing_ = nullptr;
    std::erase_if(uses_[thread.block], [&](const auto& entry) {
      const auto& [address, use] = entry;
      const Site* edit = editOf(address, use, thread);
      const auto isOver = [&](Time time) { return ordering_.comesAfter(stampAt(time), thread); };
      if (edit != nullptr && !use.times.empty() && std::ranges::none_of(use.times, isOver)) report(*use.site, *edit);
      return edit != nullptr;
    });
  }

  void blockEnded(Block& block) override {
    issuing_ = nullptr;
    uses_.erase(&block);
  }

 private:
  // The latest copy through one map.
  struct MapUse {
    const Site* site;
    const Thread* issuer;
    const unsigned char* bytes;
    std::array<unsigned char, sizeof(TensorMap)> asFound{};
    std::vector<Time> times;  // of its accesses
  };

  // Null unless the thread's warp has changed the map.
  const Site* editOf(Address map, const MapUse& use, const Thread& thread) const {
    const auto changed = std::ranges::mismatch(use.asFound, std::span(use.bytes, sizeof(TensorMap))).in1;
    if (changed == use.asFound.end()) return nullptr;
    for (const Stamp write : checking_.histories.writesAt(map + (changed - use.asFound.begin()))) {
      if (checking_.operations.distance(write, thread.stamp) <= Distance::Warp)
        return &checking_.memory.sites.of(write);
    }
    return nullptr;
  }

  void report(const Site& copy, const Site& edit) const {
    checking_.log.add(keyAt(Kind::DataRace, &edit, Severity::Warning), [&] {
      Finding finding = findingAt(launch_, edit, "a tensor map is changed while a copy may still read it", "changed",
                                  locate(copy.frame, "used by this copy"));
      finding.help =
          "wait for the copy first, or have its thread pass a cp.async.bulk.commit_group and a "
          "cp.async.bulk.wait_group.read";
      return finding;
    });
  }

  const Checking& checking_;
  const Launch& launch_;
  const Ordering& ordering_;
  std::unordered_map<const Block*, std::map<Address, MapUse>> uses_;
  MapUse* issuing_ = nullptr;  // whose copy's accesses come next
};

constexpr CheckerKind kTensorMaps{"tensor maps", Stage::Inspects, listenerWithOrder<TensorMaps>};
HEDDLE_REGISTER_IN(checkerKinds, kTensorMaps);

}  // namespace
}  // namespace heddle
