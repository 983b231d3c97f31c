// cp.async. A copy marks its target as pending when it is issued, and its bytes land only when it is waited for.
#pragma once
#include <map>

#include "units/unit.h"

namespace heddle {

class AsyncCopies : public Unit {
 public:
  static const UnitKind kKind;
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kUsesAsyncCopies); }
  using Unit::Unit;

  void blockEnded(Block& block) override;

  // All for the running thread.
  void issue(const Site& site, Address to, Address from, std::uint32_t size, std::uint32_t valid);
  void commit() { ++threads_[&Launch::running()].groups; }
  void wait(std::uint32_t groupsLeft);
  void attach(Address barrier);
  // The phase of this parity is over.
  void land(Address barrier, std::uint32_t parity);

 private:
  struct Copy {
    const Site* site;
    const Thread* issuer;
    Address to;
    Address from;
    std::uint32_t size;
    std::uint32_t valid;
    std::uint64_t group;
    std::array<unsigned char, 16> asIssued{};
    // Once an mbarrier tracks it, several threads may wait for it. The first lands it, and the others follow that one.
    std::shared_ptr<std::shared_ptr<const Knowledge>> landing;

    bool hasLanded() const { return landing && *landing; }
  };
  struct Queue {
    std::vector<Copy> copies;
    std::uint64_t groups = 0;
  };

  Access readOf(const Copy& copy) const;
  Access writeOf(const Copy& copy) const;
  void complete(const Copy& copy);
  void finish(std::span<const Copy> copies);

  std::map<const Thread*, Queue> threads_;
  std::map<std::pair<Address, std::uint32_t>, std::vector<Copy>> barriers_;  // by address and parity
};

}  // namespace heddle
