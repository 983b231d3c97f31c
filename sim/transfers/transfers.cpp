#include "transfers/transfers.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "abi/hooks.h"
#include "check/describe.h"
#include "check/places.h"
#include "transfers/traces.h"
#include "transfers/unset_on_host.h"

namespace heddle {
namespace {

unsigned char* contents(Address address) { return inWindow(address) ? bytesAt(address) : pointerTo(address); }

bool isPlainlySet(const Allocation* allocation, Address address, std::uint64_t size) {
  if (!inWindow(address) || (isHostVisible(address) && !allocation->isPoisoned)) return true;
  const auto isSet = [](const Cell& word) {
    return word.first != 0 && (Floor::at(kLastTime).settledAndSet(word.first) || Shadow::unsetBytes(word) == 0);
  };
  bool set = true;
  Memory::inPages(*allocation, address, size, [&](const PagePart& part) {
    set =
        set && (part.page.inCells ? std::all_of(cellAt(part.address), cellAt(part.address + part.length - 1) + 1, isSet)
                                  : part.page.isSet(part.begin, part.length));
  });
  return set;
}

}  // namespace

void reportUnborn(Log& log, const Allocation& allocation, Address address, const HostStack& stack) {
  log.add({Kind::UseAfterFree, Severity::Error, {stack.digest()}}, [&] {
    Finding finding{.message = "use of", .locations = {locate(stack, "used here")}, .help = kLifetimeHelp};
    placeOf(allocation, address).appendTo(finding);
    describeUnborn(finding, allocation);
    finding.remedies = {{"cudaDeviceSynchronize();", locate(stack, "")}};
    return finding;
  });
}

bool Transfers::exists(const Allocation* allocation, Address address) {
  const HostStack& stack = device_.agents().running().issuedAt;
  if (allocation != nullptr) {
    if (allocation->unborn) reportUnborn(device_.run().log, *allocation, address, stack);
    return !allocation->unborn;
  }
  if (!inWindow(address)) return true;
  device_.run().log.add({Kind::UseAfterFree, Severity::Error, {stack.digest()}}, [&] {
    Finding finding{.message = "use of", .locations = {locate(stack, "used here")}, .help = kLifetimeHelp};
    if (const Allocation* freed = allocations_.nearest(address); freed != nullptr && freed->freed) {
      placeOf(*freed, address).appendTo(finding);
      finding.locations.push_back(whereFreed(*freed));
      finding.remedies = {{"cudaDeviceSynchronize();", locate(freed->freedAt, "")}};
    } else {
      finding.message += " memory";
    }
    finding.message += ", which has been freed since the call was made";
    return finding;
  });
  return false;
}

bool Transfers::willSettle() {
  if (!willSettle_) willSettle_ = device_.agents().willSettle();
  return *willSettle_;
}

bool Transfers::isAlone() { return device_.operations().isOnlyUnsettled() && willSettle(); }

std::optional<Overwrite> Transfers::overwriteOf(Range target, const Allocation* read, Address source, int value) {
  const Allocation* written = allocations_.holding(target.begin);
  if (!device_.run().skipsRepeats || written == nullptr || !written->countsChanges() || written == read ||
      (source != 0 && (read == nullptr || !read->countsChanges())))
    return std::nullopt;
  return Overwrite{target, source, read != nullptr ? read->changes : static_cast<unsigned char>(value),
                   written->changes};
}

bool Transfers::skipIfRepeat(const std::optional<Overwrite>& overwrite) {
  if (!overwrite) return false;
  Allocation& target = *allocations_.holding(overwrite->target.begin);
  return target.lastOverwrite == *overwrite &&
         (isAlone() || (overwrite->source == 0 && markWhole(target, overwrite->target.size)));
}

void Transfers::noteOverwrite(const std::optional<Overwrite>& overwrite) {
  if (overwrite) allocations_.holding(overwrite->target.begin)->lastOverwrite = *overwrite;
}

Transfer Transfers::byOperation(Action action, Address address, std::uint32_t size) {
  const Operation& operation = device_.agents().running();
  return {action, address, size, &operation, &operation.known};
}

bool Transfers::followsAll() {
  const Operation& operation = device_.agents().running();
  if (!followsAll_) followsAll_ = device_.operations().allPrecede(operation.known.streams, &operation);
  return *followsAll_;
}

Stamp Transfers::stampFor(Action action) {
  return willSettle() ? 0 : stampAt(device_.agents().running().start) | stampOf(memory_.sites.bulk(action));
}

bool Transfers::leaveTrace(const Allocation& allocation, const PagePart& part, Action action) {
  return traceOrMaterialise(device_, allocation, part, {stampFor(action), action, device_.agents().running().known});
}

bool Transfers::markWhole(Allocation& allocation, std::uint64_t size) {
  if (size != allocation.size || !allocation.countsChanges() || !followsAll()) return false;
  if (allocation.beforeLooking != nullptr) (*allocation.beforeLooking)();
  allocation.pages.clear();
  allocation.wholeWrite = stampFor(Action::Write);
  return true;
}

void Transfers::markRead(const Allocation& allocation, Address from, std::uint64_t size) {
  if (isAlone()) return;
  Memory::inPages(allocation, from, size, [&](const PagePart& part) {
    if (leaveTrace(allocation, part, Action::Read)) return;
    inPieces(part.address, part.length, [&](std::uint64_t offset, std::uint32_t piece) {
      check(byOperation(Action::Read, part.address + offset, piece));
    });
  });
}

void Transfers::markWritten(Address to, std::uint64_t size, const unsigned char* bytes) {
  Allocation* allocation = allocations_.holding(to);
  if (allocation == nullptr || !allocation->holds(to, size) || !exists(allocation, to)) return;
  allocation->filled |= size == allocation->size;
  if (size == allocation->size) device_.run().log.spoiled.erase(allocation->base);
  ++allocation->changes;
  memory_.mappings.expectDenseUse(windowOffset(to), windowOffset(to) + size);
  if (markWhole(*allocation, size)) return;
  Memory::inPages(*allocation, to, size, [&](const PagePart& part) {
    if (!leaveTrace(*allocation, part, Action::Write))
      return writeCells(part.address, part.length, bytes != nullptr ? bytes + (part.address - to) : nullptr);
    memory_.markSet(part);
  });
}

void Transfers::moveBytes(unsigned char* to, const unsigned char* from, std::uint64_t size) {
  const bool overlap = addressOf(to) - addressOf(from) < size || addressOf(from) - addressOf(to) < size;
  if (overlap) return void(std::memmove(to, from, size));
  device_.shareOut(size,
                   [&](std::size_t begin, std::size_t end) { std::memcpy(to + begin, from + begin, end - begin); });
}

void Transfers::writeCells(Address to, std::uint64_t size, const unsigned char* bytes) {
  const auto checkRange = [&](Address address, std::uint64_t length) {
    inPieces(address, length, [&](std::uint64_t offset, std::uint32_t piece) {
      Transfer write = byOperation(Action::Write, address + offset, piece);
      write.before = bytesAt(write.address);
      write.after = bytes != nullptr ? bytes + (write.address - to) : nullptr;
      check(write);
    });
  };
  // If it follows all that is unsettled there is nothing to race with, so whole words are simply overwritten.
  const Operation& operation = device_.agents().running();
  const Address begin = roundUp(to, 4);
  const Address end = roundDown(to + size, 4);
  if (!followsAll() || begin >= end) return checkRange(to, size);
  memory_.shadow.paint(begin, end - begin, stampAt(operation.start));
  checkRange(to, begin - to);
  checkRange(end, to + size - end);
}

void Transfers::carryUnset(Address to, Address from, std::uint32_t size) {
  Transfer write = byOperation(Action::Write, to, size);
  write.unset = Shadow::unsetBytes(from, size);
  forEachBit(write.unset, [&](unsigned byte) {
    const Origin origin = memory_.origins.at(from + byte);
    if (origin != 0 || memory_.origins.at(to + byte) != 0)
      memory_.origins.store(to + byte, origin, memory_.origins.setBitsAt(from + byte));
  });
  check(write);
}

// What the host was given unset is unset again when it comes back.
void Transfers::returnUnset(Address to, Range source) {
  UnsetOnHost(device_).forEachDelivered(source, [&](Address word) {
    Allocation& allocation = *allocations_.holding(to);
    const Address address = to + (word - source.begin);
    allocation.filled = false;
    memory_.materialise(allocation, address, 4);
    std::memset(bytesAt(address), 0, 4);
    inPieces(address, 4, [&](std::uint64_t offset, std::uint32_t piece) {
      Transfer write = byOperation(Action::Write, address + offset, piece);
      write.unset = (1U << piece) - 1;
      memory_.origins.erase(write.address, piece);
      check(write);
    });
  });
}

void Transfers::copy(Address target, Address source, std::uint64_t size) {
  const Address to = allocations_.shadowed(target);
  const Address from = allocations_.shadowed(source);
  const Allocation* read = allocations_.holding(from);
  if (!exists(read, from) || !exists(allocations_.holding(to), to)) return;
  device_.execution().nanoseconds += 1000 + size / 16;
  if (skipIfRepeat(overwriteOf({target, size}, read, source))) return;
  const bool toDevice = inWindow(target) && !isHostVisible(target);
  if (read != nullptr && toDevice) memory_.noticeHostWrites(*read, from, size);
  const bool carriesUnset =
      toDevice && (read == nullptr || !memory_.isSurelySet(*read)) && !isPlainlySet(read, source, size);
  if (carriesUnset) {
    allocations_.holding(to)->filled = false;
    memory_.materialise(*read, from, size);
    memory_.materialise(*allocations_.holding(to), to, size);
    inPieces(from, size, [&](std::uint64_t offset, std::uint32_t piece) {
      check(byOperation(Action::Read, from + offset, piece));
      carryUnset(to + offset, from + offset, piece);
    });
  } else {
    if (read != nullptr) markRead(*read, from, size);
    markWritten(to, size, to == target ? contents(source) : nullptr);
  }
  moveBytes(contents(target), contents(source), size);
  if (read != nullptr && !toDevice) device_.run().noteResult(contents(source), size);
  if (read != nullptr && !toDevice) UnsetOnHost(device_).deliver(*read, {from, size}, target);
  if (toDevice) returnUnset(to, {source, size});
  noteOverwrite(overwriteOf({target, size}, read, source));
}

std::optional<Address> Transfers::read(Address source, void* bytes, std::uint64_t size) {
  const Address from = allocations_.shadowed(source);
  const Allocation* allocation = allocations_.holding(from);
  if (!exists(allocation, from)) return std::nullopt;
  std::optional<Address> unset;
  if (allocation != nullptr) memory_.noticeHostWrites(*allocation, from, size);
  if (!isPlainlySet(allocation, from, size)) {
    memory_.materialise(*allocation, from, size);
    inPieces(from, size, [&](std::uint64_t offset, std::uint32_t piece) {
      if (const unsigned missing = unset ? 0 : Shadow::unsetBytes(from + offset, piece))
        unset = from + offset + std::countr_zero(missing);
    });
  }
  markRead(*allocation, from, size);
  if (bytes != nullptr) std::memcpy(bytes, contents(source), size);
  return unset;
}

void Transfers::fill(Address to, int value, std::uint64_t size) {
  if (!exists(allocations_.holding(to), to)) return;
  device_.execution().nanoseconds += 1000 + size / 256;
  if (skipIfRepeat(overwriteOf({to, size}, nullptr, 0, value))) return;
  markWritten(allocations_.shadowed(to), size, nullptr);
  device_.shareOut(size,
                   [&](std::size_t begin, std::size_t end) { std::memset(contents(to) + begin, value, end - begin); });
  noteOverwrite(overwriteOf({to, size}, nullptr, 0, value));
}

}  // namespace heddle
