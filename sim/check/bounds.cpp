#include "check/bounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace heddle {
namespace {

constexpr Address kLocalGap = 512;
constexpr Address kPage = 4096;

Location whereFreed(const Allocation& allocation) {
  return allocation.freedInKernel != nullptr ? locate(allocation.freedInKernel->frame, "freed here")
                                             : locate(allocation.freedAt, "freed here");
}

void setPlace(Finding& finding, const Place& place) {
  finding.variable = place.variable;
  finding.message += " " + place.text;
  if (place.origin) finding.related.push_back(*place.origin);
}

}  // namespace

void Bounds::launchStarted(Grid& grid) { grid_ = &grid; }

void Bounds::launchEnded(Grid& grid) {
  for (const Address base : paintedSlots_) {
    for (const Variable* variable : atlas_.sharedVariables()) Shadow::erase(base + variable->address, variable->size);
  }
  paintedSlots_.clear();
  for (const Block* block : grid.resident()) {
    for (const Thread& thread : block->threads) {
      Shadow::erase(block->localBase(thread.rank), thread.locals - block->localBase(thread.rank));
    }
  }
  grid_ = nullptr;
}

void Bounds::blockStarted(Block& block) {
  if (atlas_.sharedVariables().empty()) return;
  if (block.slot >= paintedSlots_.size()) paintedSlots_.push_back(block.sharedBase());
  for (const Variable* variable : atlas_.sharedVariables()) {
    std::memset(bytesAt(block.sharedBase() + variable->address), 0, variable->size);
    shadow_.paint(block.sharedBase() + variable->address, variable->size, kNeverWritten);
  }
}

void Bounds::materialise(const Allocation& allocation, Address address, std::uint64_t size) {
  const Stamp state = allocation.startsInitialised() ? kInitialised : kNeverWritten;
  const auto offset = static_cast<std::uint64_t>(allocation.offsetOf(address));
  for (std::uint64_t page = offset / kPage * kPage; page < offset + size; page += kPage) {
    if (cellAt(allocation.base + page)->first == 0)
      shadow_.paint(allocation.base + page, std::min(kPage, allocation.size - page), state);
  }
}

Bounds::Verdict Bounds::reject(Kind kind, const Site& site, std::uint32_t size,
                               const std::function<void(Finding&)>& complete, bool faults) {
  log->add(keyAt(kind, &site), [&] {
    Finding finding = findingAt(*grid_, site, fmt::format("{} of {}", describeAction(site), countOf(size, "byte")),
                                describeAction(site));
    complete(finding);
    return finding;
  });
  return {.faults = faults};
}

Bounds::Verdict Bounds::examine(const Site& site, Address address, std::uint32_t size) {
  Verdict verdict{bytesAt(address), address};
  const auto allMemory = [&] {
    for (Address at = address; at < address + size; at = at / 4 * 4 + 4) {
      if (!isMemory(*cellAt(at), at, std::min(address + size - at, 4 - at % 4))) return false;
    }
    return true;
  };
  const Thread& thread = Grid::running();
  if (site.variable != nullptr || isShared(address)) {
    const bool inside =
        site.variable != nullptr
            ? withinVariable(site, address, size)
            : (address | kWindowSize) - (heddle_running.shared | kWindowSize) < kSharedStride && allMemory();
    if (!inside) return rejectShared(site, address, size);
  } else if (isLocal(address)) {
    const Address offset = address - thread.block->localBase(thread.rank);
    if (offset >= kLocalStride) {
      return reject(
          Kind::InvalidPointer, site, size,
          [](Finding& finding) { finding.message += " in another thread's local memory"; }, true);
    }
    if (!allMemory()) {
      const bool dead = address >= thread.locals + kLocalGap;
      return reject(
          Kind::OutOfBounds, site, size,
          [&](Finding& finding) {
            finding.message +=
                dead ? " outside any live local variable; its function may have returned" : " outside a local variable";
          },
          false);
    }
  } else if (!inWindow(address) || !allMemory()) {
    if (!inWindow(address)) verdict = {pointerTo(address), atlas_.allocations().shadowed(address)};
    const Allocation* allocation = atlas_.allocations().holding(verdict.shadowed);
    if (allocation == nullptr || !allocation->holds(verdict.shadowed, size))
      return rejectGlobal(site, verdict.shadowed, size);
    materialise(*allocation, verdict.shadowed, size);
  }
  if ((address & (site.alignment - 1)) == 0) return verdict;
  return reject(
      Kind::Misaligned, site, size,
      [&](Finding& finding) {
        finding.message = fmt::format("{} that must be aligned to {} bytes, at", describeAction(site), site.alignment);
        setPlace(finding, atlas_.describe(verdict.shadowed));
        finding.help = "align the address, or access the data in smaller pieces";
      },
      true);
}

Bounds::Verdict Bounds::rejectShared(const Site& site, Address address, std::uint32_t size) {
  const Variable* variable = site.variable != nullptr ? site.variable : atlas_.nearestShared(address);
  if (variable == nullptr || (site.variable == nullptr && address - heddle_running.shared >= kSharedStride)) {
    return reject(
        Kind::InvalidPointer, site, size,
        [](Finding& finding) { finding.message += " in shared memory that is not this block's"; }, true);
  }
  return reject(
      Kind::OutOfBounds, site, size,
      [&](Finding& finding) {
        finding.message += " at";
        setPlace(finding,
                 Atlas::describe(
                     *variable, static_cast<std::int64_t>(address - heddle_running.shared - variable->address), &site));
        finding.message += fmt::format(", outside its {}", countOf(variable->size, "byte"));
        if (variable->storage == Storage::DynamicShared)
          finding.help = "the third argument of the launch gives this size, in bytes";
      },
      false);
}

Bounds::Verdict Bounds::rejectGlobal(const Site& site, Address address, std::uint32_t size) {
  const Allocation* allocation = atlas_.allocations().nearest(address);
  if (allocation == nullptr) {
    return reject(
        Kind::InvalidPointer, site, size,
        [&](Finding& finding) {
          // The host's addresses change from run to run, so they stay out of the report.
          const bool null = address < (1 << 20);
          finding.message += null ? " through a null pointer" : " through a pointer that is not to device memory";
          if (!null)
            finding.help =
                "if it points to the host's memory, copy the data to the device, or allocate it as managed or pinned";
        },
        true);
  }
  const bool stale = allocation->freed && allocation->holds(address, 1);
  return reject(
      stale ? Kind::UseAfterFree : Kind::OutOfBounds, site, size,
      [&](Finding& finding) {
        finding.message += " at";
        setPlace(finding, Atlas::describe(*allocation, allocation->offsetOf(address), &site));
        finding.message += stale                               ? ", which has been freed"
                           : allocation->offsetOf(address) < 0 ? ", before its start"
                                                               : ", past its end";
        if (allocation->freed) finding.related.push_back(whereFreed(*allocation));
      },
      false);
}

// Returns 0 if the thread's local memory is used up.
Address Bounds::pushLocal(std::uint64_t size, std::uint64_t alignment, bool startsUnset) {
  Thread& thread = Grid::running();
  alignment = std::max<std::uint64_t>(alignment, 16);
  const Address address = (thread.locals + kLocalGap + alignment - 1) / alignment * alignment;
  if (size > kLocalStride || address + size + kLocalGap > thread.block->localBase(thread.rank) + kLocalStride) return 0;
  thread.locals = (address + size + 3) / 4 * 4;
  std::memset(bytesAt(address), 0, size);
  shadow_.paint(address, size, startsUnset ? kNeverWritten : kInitialised);
  return address;
}

void Bounds::popLocals(Address first) {
  Thread& thread = Grid::running();
  Shadow::erase(first, thread.locals - first);
  thread.locals = first - kLocalGap;
}

void Bounds::reportLocal(const Site& site, std::int64_t offset, std::uint64_t size) {
  reject(
      Kind::OutOfBounds, site, site.size,
      [&](Finding& finding) {
        finding.message += fmt::format(" at byte {} of a local variable of {}", offset, countOf(size, "byte"));
      },
      false);
}

Finding Bounds::describeBadFree(Address address, std::string_view call, Kind& kind) const {
  const Allocation* allocation = atlas_.allocations().nearest(address);
  Finding finding;
  kind = Kind::InvalidPointer;
  if (allocation == nullptr) {
    finding.message = fmt::format("{} of a pointer that CUDA did not allocate", call);
    return finding;
  }
  const Place place = Atlas::describe(*allocation, allocation->offsetOf(address), nullptr);
  if (place.origin) finding.related.push_back(*place.origin);
  if (allocation->freed && allocation->base == address) {
    kind = Kind::UseAfterFree;
    finding.message = fmt::format("{} of memory that has been freed already", call);
    finding.related.push_back(whereFreed(*allocation));
  } else {
    finding.message = fmt::format("{} cannot free {}", call, place.text);
  }
  return finding;
}

}  // namespace heddle
