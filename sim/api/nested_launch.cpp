// Dynamic parallelism. A kernel cannot wait for its children, so they run when it has ended, each as an operation.
#include <cstring>

#include "abi/hooks.h"
#include "api/launching.h"
#include "base/refusal.h"
#include "engine/kernel_run.h"

using namespace heddle;

namespace {

constexpr unsigned kMostGenerations = 2000;

class Family {
 public:
  explicit Family(Device& device) : device_(device), head_(device.streams().running()) {}

  void run() {
    Clock after = head_.after;
    after.raise(mark_, 1);
    runChildren(after, 0);
  }

 private:
  // These return a clock that follows all that they ran.
  Clock runChildren(const Clock& parent, unsigned generation) {
    if (generation > kMostGenerations)
      refuse("cannot simulate more than 2000 generations of launches from device code");
    const std::vector<NestedLaunch> children = std::exchange(device_.state().nested, {});
    std::map<std::pair<cudaStream_t, std::uint64_t>, Clock> streams;
    Clock all = parent;
    for (const NestedLaunch& child : children) {
      if (child.stream == cudaStreamFireAndForget) {
        all.join(runChild(child, parent, generation));
      } else if (child.stream != cudaStreamTailLaunch) {
        Clock& last = streams.try_emplace({child.stream, child.owner}, parent).first->second;
        all.join(last = runChild(child, last, generation));
      }
    }
    for (const NestedLaunch& child : children) {
      if (child.stream == cudaStreamTailLaunch) all = runChild(child, all, generation);
    }
    return all;
  }

  Clock runChild(const NestedLaunch& child, Clock after, unsigned generation) {
    const std::uint32_t id = device_.streams().newId();
    after.raise(id, 1);
    const Operation operation{
        "launch from device code", head_.issuedAt, head_.stream, head_.sequence, after, mark_, id};
    device_.streams().runNested(operation, [&] { device_.execute(child.launch); });
    return runChildren(after, generation + 1);
  }

  Device& device_;
  const Operation& head_;
  const std::uint32_t mark_ = device_.streams().newId();
};

std::uint64_t runningThread() {
  const Thread& thread = Launch::running();
  return thread.block->sharedPointer | thread.rank;
}

}  // namespace

void heddle::executeFamily(Device& device, const LaunchSpec& launch) {
  device.execute(launch);
  if (device.state().nested.empty()) return;
  device.run().log.notice(
      "A kernel launched kernels. They ran after it had ended, so a race between it and them would not show.");
  Family(device).run();
}

void __heddle::__heddle_sim_launch(const Site* site, const void* kernel, unsigned gridX, unsigned gridY, unsigned gridZ,
                                   unsigned blockX, unsigned blockY, unsigned blockZ, Bits shared, Address stream,
                                   const void* parameters) {
  KernelRun& parent = KernelRun::current();
  Device& device = parent.device();
  const Thread& thread = Launch::running();
  LaunchSpec launch{
      device.modules().kernelNamed(static_cast<const char*>(kernel)), {gridX, gridY, gridZ}, {blockX, blockY, blockZ}};
  if (const std::optional<LaunchFailure> failure = prepare(device, launch, shared)) {
    parent.report(Kind::InvalidLaunch, *site, failure->describe(launch.kernel).message);
    parent.lastErrors()[runningThread()] = cudaErrorInvalidConfiguration;
    return;
  }
  std::copy_n(thread.localAt(addressOf(parameters))->bytes, launch.parameters.size(), launch.parameters.begin());
  parent.tell(&Listener::beyondScheduling, "the kernel launches kernels");
  // Stream 0 belongs to a block.
  auto* handle = pointerTo<CUstream_st>(stream);
  const std::uint64_t owner = handle == cudaStreamPerThread ? runningThread()
                              : stream == 0                 ? thread.block->sharedPointer
                                                            : 0;
  device.state().nested.push_back({std::move(launch), handle, owner});
}

Address __heddle::__heddle_sim_new_stream() { return 16 + KernelRun::current().device().streams().newId(); }

int __heddle::__heddle_sim_last_error(bool clears) {
  auto& errors = KernelRun::current().lastErrors();
  const auto own = errors.find(runningThread());
  return own == errors.end() ? cudaSuccess : clears ? errors.extract(own).mapped() : own->second;
}
