// What heddle knows of an mbarrier beyond its word: how many bytes each phase expected and got, and which asynchronous
// operations a wait for that phase has waited for.
#pragma once
#include <map>
#include <unordered_map>

#include "units/unit.h"

namespace heddle {

// An asynchronous operation that completes at an mbarrier.
struct Transaction {
  const Site* site;
  Address barrier = 0;  // in its block's slot; 0 for none
  std::uint32_t bytes = 0;
  Time time = 0;
  Time knew = 0;  // the last operation of the barrier's that the issuer knew to be complete
  Knowledge completion;
};

class Mbarriers : public Unit {
 public:
  static const UnitKind kKind;
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kUsesAsyncCopies); }
  using Unit::Unit;

  unsigned interests() const override { return kAccessEvents; }
  void stored(const Access& access) override;
  void blockEnded(Block& block) override;
  void found(Finding& finding) override;

  // These three are for the running thread.
  void tested(const Site& site, Address address, bool isOver);
  // For a use that leaves its word alone.
  void use(const Site& site, Address address);
  Transaction begin(const Site& site, Address address, std::uint32_t bytes);
  // Its bytes have landed.
  void complete(const Transaction& transaction);

 private:
  struct Phase {
    std::uint64_t expected = 0;  // bytes
    std::uint64_t delivered = 0;
    const Site* expectedAt = nullptr;
    Time last = 0;  // of its transactions
    bool isAwaited = false;
    std::unordered_map<std::uint32_t, Stamp> waits;  // that saw it over, by rank
  };
  struct Waiter {
    std::uint64_t seen = 0;  // the phases that were over when it last looked
    std::uint64_t missed = 0;
  };
  struct Barrier {
    const Block* block = nullptr;  // null if nothing has initialised it
    Stamp init = 0;
    std::uint64_t word = 0;  // as its last operation left it
    bool isInvalidated = false;
    bool isMisused = false;           // which has been told
    const Site* overtaken = nullptr;  // an arrival that followed a phase which no wait had seen
    const Site* lastWait = nullptr;
    std::uint64_t phases = 0;             // that are over
    std::vector<Waiter> waiters;          // by rank
    std::optional<std::uint32_t> lapped;  // one that waits now, and has missed a phase
    Phase current;
    Phase previous;
    Channel channel;
    ReleaseSequence gathered;
    Knowledge completed;  // what a successful wait gives, beyond the releases of the arrivals
  };

  void checkInitialised(Barrier& barrier, Address address, const Site& site);
  void checkArrival(Barrier& barrier, Address address, const Site& site, std::uint64_t count);
  void noteOvertaking(Barrier& barrier, Address address, const Site& arrival, const Site* wait);
  // It stops the thread otherwise.
  void requireShared(const Site& site, Address address, bool mustBeOwn);
  static void update(Barrier& barrier, std::uint64_t before, std::uint64_t after);

  std::map<Address, Barrier> barriers_;
};

}  // namespace heddle
