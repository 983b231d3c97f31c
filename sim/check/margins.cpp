// How near each site's accesses have come to the end of their object, for a search over inputs. It hears nothing of a
// launch that runs wide, but the search goes by the small ones.
#include "base/digest.h"
#include "check/checker.h"

namespace heddle {
namespace {

class Margins : public Listener {
 public:
  Margins(const Checking& checking, Launch& launch)
      : allocations_(checking.memory.allocations), readings_(checking.observations.readings), launch_(launch) {
    launch.skipInlinedCheck();
  }

  unsigned interests() const override { return kAccessEvents; }

  void accessing(Access& access) override {
    if (access.localOrigins != nullptr) return;
    Range object;
    if (access.owner != nullptr) {
      const Variable* variable = access.site->variable != nullptr
                                     ? access.site->variable
                                     : launch_.sharedLayout().nearest(access.pointer - access.owner->sharedPointer);
      if (variable == nullptr) return;
      object = {access.owner->sharedBase() + variable->address, variable->size};
    } else if (const Allocation* allocation = allocations_.holding(access.address)) {
      object = {access.address - allocation->offsetOf(access.address), allocation->size};
    }
    // In accesses of its size, so that -1 is the last that fits.
    const auto left = static_cast<std::int64_t>((object.size - (access.address - object.begin)) / access.size);
    std::int64_t& least = least_.try_emplace(access.site, left).first->second;
    least = std::min(least, left);
  }

  void launchEnded() override {
    for (const auto& [site, left] : least_) {
      if (site->frame != nullptr)
        readings_.note(mix(mixText(site->position, launch_.spec().kernel->symbol), site->frame->line),
                       ProbeKind::Difference, 0, left);
    }
  }

 private:
  Allocations& allocations_;
  Readings& readings_;
  const Launch& launch_;
  std::unordered_map<const Site*, std::int64_t> least_;
};

constexpr CheckerKind kMargins{"margins", Stage::Inspects, [](const Checking& checking) {
                                 return checking.options.probes ? listenerForEachLaunch<Margins>(checking) : nullptr;
                               }};
HEDDLE_REGISTER_IN(checkerKinds, kMargins);

}  // namespace
}  // namespace heddle
