#include "transfers/host_access.h"

#include "abi/hooks.h"
#include "check/describe.h"
#include "check/flags.h"
#include "check/places.h"
#include "transfers/traces.h"
#include "transfers/transfers.h"

namespace heddle {
namespace {

// A thread that reads a flag follows what was released through it, and what the operation that set it followed.
void hearFlag(Device& device, Address address, unsigned flags) {
  Knowledge heard;
  if (const auto word = device.releases().words.find(dataAddress(address)); word != device.releases().words.end())
    heard = word->second.toSystem.knowledge;
  const Accessor reader(device.memory().sites.bulk(Action::Read), nullptr, flags);
  for (const Stamp stamp : device.histories().writesAt(address)) {
    const Operation& setter = device.operations().operationAt(timeOf(stamp));
    if (setter.role == Role::HostAccess ||
        !Accessor(stamp, device.memory().sites, device.operations()).signalsTo(reader))
      continue;
    heard.join(setter.known);
    if (setter.kernel != nullptr) continue;
    heard.streams.raise(setter.stream, setter.sequence);
    if (AgentScheduler* judge = device.agents().agentScheduler())
      judge->noteGap("the host polls a word that a copy writes");
  }
  heard.acquireAll();
  device.threads().current().known.join(heard);
}

// What stands for the access in the shadow.
const Operation& operationFor(Device& device, unsigned flags) {
  HostAgent& me = device.threads().current();
  const auto [key, epoch] = device.threads().freshEpoch();
  std::shared_ptr<Operation>& operation = me.accesses[static_cast<const Address*>(me.frame)[1]];
  if (!operation || operation->start < device.operations().floor()) {
    operation = std::make_shared<Operation>(Operation{.what = "access",
                                                      .issuedAt = HostStack::from(me.frame),
                                                      .stream = key,
                                                      .sequence = epoch,
                                                      .role = Role::HostAccess,
                                                      .hostFlags = flags,
                                                      .known = me.known,
                                                      .ended = true});
    device.operations().begin(operation);
  }
  return *operation;
}

bool mayOthersFollow(Device& device) { return device.streams().waiting() != 0 || __heddle_host_watch.company != 0; }

bool isIdle(Device& device) { return !mayOthersFollow(device) && device.operations().allSettled(); }

void checkHostAccess(Device& device, const Allocation& allocation, Address address, std::uint64_t size,
                     unsigned flags) {
  if (isIdle(device)) return;
  const bool strong = (flags & kHostSynchronises) != 0;
  const bool writes = (flags & kHostWrites) != 0;
  HostAgent& me = device.threads().current();
  if (strong) device.memory().materialise(allocation, address, size);
  if (strong && (flags & kHostReads) != 0) hearFlag(device, address, flags);
  if (strong) device.weakMemory().words.erase(dataAddress(address) / 16);
  // A flag tells of all that the thread follows by now.
  if (strong && writes) me.accesses.erase(static_cast<const Address*>(me.frame)[1]);

  const Operation* operation = mayOthersFollow(device) ? &operationFor(device, flags) : nullptr;
  const Action action = writes ? Action::Write : Action::Read;
  const Stamp stamp =
      operation != nullptr ? stampAt(operation->start) | stampOf(device.memory().sites.bulk(action)) : 0;
  Memory::inPages(allocation, address, size, [&](const PagePart& part) {
    if (traceOrMaterialise(device, allocation, part, {stamp, action, me.known})) return;
    const HostStack stack = HostStack::from(me.frame);
    inPieces(part.address, part.length, [&](std::uint64_t offset, std::uint32_t piece) {
      device.check({.action = action,
                    .address = part.address + offset,
                    .size = piece,
                    .operation = operation,
                    .follows = &me.known,
                    .host = &stack,
                    .hostFlags = flags});
    });
  });
  if (!writes) return;
  device.agents().noteWrite();
  if ((flags & kHostReads) == 0) device.releases().words.erase(dataAddress(address));
  if (strong) device.threads().release();
}

void reportStray(Device& device, const Allocation& allocation, Address address) {
  const HostStack stack = HostStack::from(device.threads().current().frame);
  Finding finding{.message = "the host accesses memory from", .locations = {locate(stack, "accessed by the host")}};
  describeStray(finding, allocation, address, device.streams().issued());
  device.run().log.add({finding.kind, Severity::Error, {stack.digest()}}, [&] { return finding; });
}

// Null, and perhaps a finding, unless the host may touch it.
const Allocation* sharedAllocation(Device& device, Address pointer, std::uint64_t size) {
  const Allocation* allocation = device.allocations().holding(device.allocations().shadowed(pointer));
  if (!inWindow(pointer) || (isHostVisible(pointer) && allocation != nullptr && allocation->holds(pointer, size)))
    return allocation;
  reportHostDereference(device,
                        allocation != nullptr && isHostVisible(pointer) ? allocation->base + allocation->size : pointer,
                        HostStack::from(device.threads().current().frame));
  if (isHostVisible(pointer)) return nullptr;
  device.run().reachDeadEnd();
  // A test goes on, so the access must land somewhere.
  device.memory().mappings.open({pointer, size});
  return nullptr;
}

}  // namespace

void reportHostDereference(Device& device, Address address, const HostStack& stack) {
  Finding finding = describeHostDereference(device.allocations(), address);
  finding.locations = {locate(stack, "accessed by the host")};
  device.run().log.add({finding.kind, Severity::Error, {stack.digest()}}, [&] { return finding; });
}

void accessFromHost(Device& device, Address pointer, std::uint64_t size, unsigned flags) {
  Agents& agents = device.agents();
  const bool strong = (flags & kHostSynchronises) != 0;
  if (size == 0 && (flags & kHostSeen) != 0) {
    if (inWindow(pointer) && !isHostVisible(pointer)) sharedAllocation(device, pointer, 1);
    return agents.catchUp();
  }
  if (size == 0) return strong ? device.threads().synchronise(0, flags) : void();
  const Address address = device.allocations().shadowed(pointer);
  const bool onDevice = inWindow(address);
  if (onDevice) {
    device.modules().initialise();
    const Allocation* allocation = sharedAllocation(device, pointer, size);
    if (allocation == nullptr) return;
    if (!allocation->allows(address, size, device.streams().issued())) return reportStray(device, *allocation, address);
    agents.noteUseOfDevice();
    // A kernel may be waiting for this flag, so none must run first.
    if (!strong || (flags & kHostReads) != 0) agents.catchUp();
  }
  if (strong) {
    const bool isAlone = __heddle_host_watch.company == 0 && device.streams().waiting() == 0;
    if ((!isAlone || (flags & kHostPolls) != 0) && !agents.stepTo(pointer, size, flags, onDevice))
      flags &= ~kHostWrites;
    if (!isAlone) device.threads().synchronise(pointer, flags);
  }
  // Others have run in between.
  const Allocation* allocation = onDevice ? sharedAllocation(device, pointer, size) : nullptr;
  if (allocation == nullptr) return;
  if (allocation->unborn)
    return reportUnborn(device.run().log, *allocation, address, HostStack::from(device.threads().current().frame));
  size = std::min(size, allocation->size - allocation->offsetOf(address));
  checkHostAccess(device, *allocation, address, size, flags);
  const Range written = allocation->isPoisoned && (flags & kHostWrites) != 0 ? Range{address, size} : Range{};
  device.memory().markSet(written);
  if (!strong && !allocation->pieces && isIdle(device)) device.memory().beginIdling(*allocation, written);
}

}  // namespace heddle
