// cp.async. A copy marks its target as pending when it is issued, and its bytes land only when it is waited for.
#pragma once
#include <map>

#include "exec/listener.h"

namespace heddle {

class Device;

class AsyncCopies : public Listener {
 public:
  explicit AsyncCopies(Device& device) : device_(device) {}

  void launchEnded(Grid& grid) override;
  void blockEnded(Block& block) override;

  // All for the running thread.
  void issue(const Site& site, Address to, Address from, std::uint32_t size, std::uint32_t valid);
  void commit();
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
  };
  struct Queue {
    std::vector<Copy> copies;
    std::uint64_t groups = 0;
  };

  void complete(const Copy& copy);

  Device& device_;
  std::map<const Thread*, Queue> threads_;
  std::map<std::pair<Address, std::uint32_t>, std::vector<Copy>> barriers_;
};

}  // namespace heddle
