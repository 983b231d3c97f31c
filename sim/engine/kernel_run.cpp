#include "engine/kernel_run.h"

#include <cstring>

#include "check/describe.h"

namespace heddle {
namespace {

// Makes each block's shared variables memory that nothing has written, and no memory once the launch has ended.
class SharedSlots : public Listener {
 public:
  SharedSlots(const SharedLayout& layout, Memory& memory) : layout_(layout), memory_(memory) {}

  void blockStarted(Block& block) override {
    if (layout_.variables().empty()) return;
    if (block.seat >= bases_.size()) bases_.push_back(block.sharedBase());
    for (const Variable* variable : layout_.variables()) {
      std::memset(bytesAt(block.sharedBase() + variable->address), 0, variable->size);
      memory_.paintUnset(block.sharedBase() + variable->address, variable->size);
    }
  }

  void launchEnded() override {
    for (const Address base : bases_) {
      for (const Variable* variable : layout_.variables()) Shadow::erase(base + variable->address, variable->size);
    }
  }

 private:
  const SharedLayout& layout_;
  Memory& memory_;
  std::vector<Address> bases_;  // by seat
};

// A library's own kernel has no line of the user's, but the call that launched it has.
class LaunchingCall : public Listener {
 public:
  explicit LaunchingCall(const Operation& operation) : operation_(operation) {}

  void found(Finding& finding) override {
    for (Location& location : finding.locations) {
      if (location.inLibrary) location.hostStack = operation_.issuedAt.addresses();
    }
  }

 private:
  const Operation& operation_;
};

}  // namespace

KernelRun::KernelRun(LaunchSpec spec, Device& device, BlockPool& pool, Operations& operations, Releases& releases)
    : Launch(std::move(spec), device.memory(), pool), device_(device) {
  Operation& operation = device.streams().running();
  operation.keepsEverySite = this->spec().has(kHasAcceptedSites);
  // An ordering's interests depend on the operation, which its constructor fills in.
  Ordering& ordering = listen<Ordering>(*this, operation, operations, releases, device.streams().willSettle());
  listen<SharedSlots>(sharedLayout(), device.memory());
  listen<LaunchingCall>(operation);
  RunContext& run = device.run();
  for (const auto& checker : run.checkers) checker->watch(*this, ordering);
  if (this->spec().has(kUsesAsyncCopies)) asyncCopies_ = &listen<AsyncCopies>(*this, ordering, device.memory().sites);
  follow(run.scheduler->schedulerFor(*this), *run.scheduler);
}

Access KernelRun::accessFor(const Site& call, Action action, Address pointer, std::uint32_t size, std::uint8_t flags) {
  Access access{&device_.memory().sites.derived(call, action, 1, flags), &running(), pointer, size};
  if (!loadStore().admit(access)) access.bytes = nullptr;
  return access;
}

void KernelRun::report(Kind kind, const Site& site, const std::string& message, const char* help, Severity severity) {
  device_.run().log.add(keyAt(kind, &site, severity), [&] {
    Finding finding = findingAt(*this, site, message, "reached");
    finding.help = help;
    return finding;
  });
}

}  // namespace heddle
