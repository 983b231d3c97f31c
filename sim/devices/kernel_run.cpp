#include "devices/kernel_run.h"

#include <cstring>

#include "base/findings.h"
#include "base/refusal.h"
#include "check/describe.h"
#include "check/triton.h"
#include "order/weak_ordering.h"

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

// What lies outside the launch: its device's variables, the call that made it, and the other agents.
class Surroundings : public Listener {
 public:
  Surroundings(const Operation& operation, Device& device) : operation_(operation), device_(device) {}

  void launchResumed() override {
    device_.modules().select(operation_.device);
    // Other launches may have run since.
    if (Gauge& gauge = *device_.run().gauge; gauge.blocks == 0 || gauge.launches != shownAs_) {
      if (shownAs_ != 0) gauge.begin(operation_.kernel->name, volume(operation_.grid));
      shownAs_ = gauge.launches;
    }
  }
  void blockEnded(Block& /*block*/) override {
    device_.run().gauge->done.store(++blocksDone_, std::memory_order_relaxed);
    device_.memory().sweeper.sweep(device_.memory(), device_.operations().floor());
  }
  void missed(const Miss& /*miss*/) override { device_.run().sawStale = true; }
  void found(Finding& finding) override {
    // A library's own kernel has no line of the user's, but the call that launched it has.
    for (Location& location : finding.locations) {
      if (location.inLibrary) location.hostStack = operation_.issuedAt.addresses();
    }
    if ((operation_.kernel->features & kOfTriton) != 0) putInTritonsWords(finding, operation_.cluster[0]);
    finding.related.push_back(locateLaunch(operation_, false));
    if (isHang(finding.kind)) device_.agents().describeOthers(finding);
  }

 private:
  const Operation& operation_;
  Device& device_;
  std::uint64_t shownAs_ = 0;
  std::uint64_t blocksDone_ = 0;
};

}  // namespace

KernelRun::KernelRun(LaunchSpec spec, Device& device, BlockPool& pool)
    : Launch(std::move(spec), device.memory(), pool), device_(device) {
  Operation& operation = device.agents().running();
  const bool willSettle = device.agents().willSettle();
  Ordering& ordering = this->spec().machine.weak
                           ? listen<WeakOrdering>(*this, operation, device.operations(), device.releases(), willSettle,
                                                  device.weakMemory())
                           : listen<Ordering>(*this, operation, device.operations(), device.releases(), willSettle);
  device.memory().sweeper.beginLaunch();
  listen<SharedSlots>(sharedLayout(), device.memory());
  listen<Surroundings>(operation, device);
  dependency_ = &listen<Dependency>(*this, ordering, device.agents());
  RunContext& run = device.run();
  for (const auto& checker : run.checkers) checker->watch(*this, ordering);
  ordering_ = &ordering;
  units_.attach(*this, ordering, device.memory().sites);
  follow(run.scheduler->schedulerFor(*this), *run.scheduler);
}

KernelRun::~KernelRun() {
  if (workspace_ != nullptr) device_.allocations().release(*workspace_);
}

Address KernelRun::gridWorkspace() {
  constexpr std::uint64_t kSize = 64;
  if (workspace_ != nullptr) return workspace_->base;
  workspace_ = device_.allocations().allocate(kSize, MemoryKind::Heap, kSize, spec().device);
  if (workspace_ == nullptr) refuse("there is no address space left for a cooperative launch's barrier");
  device_.memory().shadow.paint(workspace_->base, kSize, kInitialised);
  return workspace_->base;
}

Access KernelRun::accessFor(const Site& call, Action action, Address pointer, std::uint32_t size, std::uint8_t flags) {
  Access access{&device_.memory().sites.derived(call, action, 1, flags), &running(), pointer, size};
  if (!loadStore().admit(access)) access.bytes = nullptr;
  return access;
}

void KernelRun::report(Kind kind, const Site& site, const std::string& message, const char* help, Severity severity) {
  Log& log = device_.run().log;
  const std::uint32_t index = log.add(keyAt(kind, &site, severity), [&] {
    Finding finding = findingAt(*this, site, message, "reached");
    finding.help = help;
    return finding;
  });
  log.depend(index, sourcesOf(site, *this));
}

}  // namespace heddle
