// Dynamic parallelism. A kernel cannot wait for its children, so they run when it has ended, each as an operation. But
// each follows only what the thread that launched it followed, unless it is a tail launch.
#include <fmt/format.h>

#include <cstring>

#include "abi/hooks.h"
#include "api/family.h"
#include "api/launching.h"
#include "base/refusal.h"
#include "devices/kernel_run.h"
#include "transfers/transfers.h"

using namespace heddle;

namespace {

constexpr unsigned kMostGenerations = 2000;

// What a child comes after.
struct Predecessors {
  Clock operations;
  Knowledge threads;

  void join(const Predecessors& other) { operations.join(other.operations), threads.join(other.threads); }
};

// For the running operation, once its own work is done. Returns the entry by which clocks tell its children.
std::uint32_t adopt(Device& device) {
  return device.agents().task().nested.empty() ? 0 : device.agents().running().children = device.streams().newId();
}

// Returns what follows the parent and all that this has run.
Predecessors runChildren(Device& device, Family& family, Predecessors parent, std::uint32_t entry,
                         unsigned generation) {
  if (entry == 0) return parent;
  if (generation > kMostGenerations) refuse("cannot simulate more than 2000 generations of launches from device code");
  const std::vector<NestedWork> children = std::exchange(device.agents().task().nested, {});
  const auto run = [&](const NestedWork& child, Predecessors after) {
    std::uint32_t own = 0;
    const auto work = [&] { child.run(), own = adopt(device); };
    after.threads.join(child.follows);
    after.operations = family.run(child.what, after.operations, work, nullptr, after.threads);
    return runChildren(device, family, after, own, generation + 1);
  };
  parent.operations.raise(entry, Operation::kBeside);
  std::map<std::pair<cudaStream_t, std::uint64_t>, Predecessors> streams;
  std::map<Address, Predecessors> events;
  Predecessors all = parent;
  for (const NestedWork& child : children) {
    if (child.stream == cudaStreamFireAndForget) {
      all.join(run(child, parent));
    } else if (child.stream != cudaStreamTailLaunch) {
      Predecessors& last = streams.try_emplace({child.stream, child.owner}, parent).first->second;
      if (child.awaits != 0) last.join(events[child.awaits]);
      all.join(last = run(child, last));
      if (child.records != 0) events[child.records] = last;
    }
  }
  all.operations.raise(entry, Operation::kBeside + 1);
  for (const NestedWork& child : children) {
    if (child.stream == cudaStreamTailLaunch) all = run(child, all);
  }
  return all;
}

std::uint64_t runningThread() {
  const Thread& thread = Launch::running();
  return thread.block->sharedPointer | thread.rank;
}

NestedWork& enqueue(const char* what, Address stream, std::function<void()> run) {
  KernelRun& parent = KernelRun::current();
  parent.tell(&Listener::beyondScheduling, "the kernel launches kernels");
  // Stream 0 belongs to a block.
  auto* handle = pointerTo<CUstream_st>(stream);
  const std::uint64_t owner = handle == cudaStreamPerThread ? runningThread()
                              : stream == 0                 ? Launch::running().block->sharedPointer
                                                            : 0;
  Knowledge follows = parent.ordering().snapshot(Launch::running());
  follows.streams = {};
  return parent.device().agents().task().nested.emplace_back(NestedWork{what, std::move(run), handle, owner, follows});
}

// If it does not, this is a finding and the thread's last error.
bool fits(const Site& site, Address address, std::uint64_t size, const char* role) {
  KernelRun& parent = KernelRun::current();
  const Allocation* allocation = inWindow(address) ? parent.device().allocations().holding(address) : nullptr;
  if (size == 0 || (allocation != nullptr && allocation->holds(address, size))) return true;
  parent.report(allocation != nullptr ? Kind::OutOfBounds : Kind::InvalidPointer, site,
                fmt::format("the {} is {} bytes that do not lie within one allocation of global memory", role, size));
  parent.lastErrors()[runningThread()] = cudaErrorInvalidValue;
  return false;
}

}  // namespace

void heddle::executeFamily(Device& device, const LaunchSpec& launch) {
  device.execute(launch);
  const std::uint32_t entry = adopt(device);
  if (entry == 0) return;
  Family family(device);
  runChildren(device, family, {family.start()}, entry, 0);
}

void __heddle::__heddle_sim_launch(const Site* site, const void* kernel, unsigned gridX, unsigned gridY, unsigned gridZ,
                                   unsigned blockX, unsigned blockY, unsigned blockZ, Bits shared, Address stream,
                                   const void* parameters) {
  KernelRun& parent = KernelRun::current();
  Device& device = parent.device();
  device.stopRecording();
  const Thread& thread = Launch::running();
  LaunchSpec launch{
      device.modules().kernelNamed(static_cast<const char*>(kernel)), {gridX, gridY, gridZ}, {blockX, blockY, blockZ}};
  launch.device = parent.spec().device;
  launch.context = parent.spec().context;
  if (const std::optional<LaunchFailure> failure = prepare(device, launch, shared)) {
    parent.report(Kind::InvalidLaunch, *site, failure->describe(launch.kernel).message);
    parent.lastErrors()[runningThread()] = cudaErrorInvalidConfiguration;
    return;
  }
  std::copy_n(thread.localAt(addressOf(parameters))->bytes, launch.parameters.size(), launch.parameters.begin());
  enqueue("launch from device code", stream, [&device, launch] { device.execute(launch); });
}

int __heddle::__heddle_sim_nested_copy(const Site* site, Address to, Address from, Bits size, Address stream) {
  if (!fits(*site, to, size, "copy's destination") || !fits(*site, from, size, "copy's source"))
    return cudaErrorInvalidValue;
  enqueue("copy from device code", stream,
          [=, &device = KernelRun::current().device()] { Transfers(device).copy(to, from, size); });
  return cudaSuccess;
}

int __heddle::__heddle_sim_nested_fill(const Site* site, Address to, int value, Bits size, Address stream) {
  if (!fits(*site, to, size, "memset's destination")) return cudaErrorInvalidValue;
  enqueue("memset from device code", stream,
          [=, &device = KernelRun::current().device()] { Transfers(device).fill(to, value, size); });
  return cudaSuccess;
}

void __heddle::__heddle_sim_nested_event(Address event, Address stream, bool records) {
  NestedWork& work = enqueue("event", stream, [] {});
  (records ? work.records : work.awaits) = event;
}

long __heddle::__heddle_sim_device_fact(int which, bool isLimit) {
  Device& device = KernelRun::current().device();
  device.stopRecording();
  if (!isLimit) return attributeOf(device, which).value_or(INT_MIN);
  const auto& limits = device.execution().limits[Launch::current()->spec().context].values;
  return static_cast<unsigned>(which) < limits.size() ? static_cast<long>(limits[which]) : INT_MIN;
}

int __heddle::__heddle_sim_device() { return static_cast<int>(Launch::current()->spec().device); }
int __heddle::__heddle_sim_device_count() { return static_cast<int>(Launch::current()->spec().machine.devices); }

Address __heddle::__heddle_sim_new_stream() {
  Device& device = KernelRun::current().device();
  device.stopRecording();
  return 16 + device.streams().newId();
}

int __heddle::__heddle_sim_last_error(bool clears) {
  auto& errors = KernelRun::current().lastErrors();
  const auto own = errors.find(runningThread());
  return own == errors.end() ? cudaSuccess : clears ? errors.extract(own).mapped() : own->second;
}
