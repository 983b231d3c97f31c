// cp.async. A copy marks its target as pending when it is issued, and its bytes land only when it is waited for.
#pragma once
#include <map>

#include "order/ordering.h"

namespace heddle {

class AsyncCopies : public Listener {
 public:
  AsyncCopies(Launch& launch, Ordering& ordering, SiteTable& sites)
      : launch_(launch), ordering_(ordering), sites_(sites) {}

  void blockEnded(Block& block) override;

  // All for the running thread.
  void issue(const Site& site, Address to, Address from, std::uint32_t size, std::uint32_t valid);
  void commit() { ++threads_[&Launch::running()].groups; }
  void wait(std::uint32_t groupsLeft);
  void attach(Address barrierPointer);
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
  };
  struct Queue {
    std::vector<Copy> copies;
    std::uint64_t groups = 0;
  };

  Access readOf(const Copy& copy) const;
  Access writeOf(const Copy& copy) const;
  void complete(const Copy& copy);

  Launch& launch_;
  Ordering& ordering_;
  SiteTable& sites_;
  std::map<const Thread*, Queue> threads_;
  std::map<std::pair<Address, std::uint32_t>, std::vector<Copy>> barriers_;  // by address and parity
};

}  // namespace heddle
