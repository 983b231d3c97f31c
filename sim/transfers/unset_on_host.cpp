#include "transfers/unset_on_host.h"

#include <fmt/format.h>

#include <atomic>

#include "abi/hooks.h"
#include "check/describe.h"
#include "check/places.h"
#include "memory/host_objects.h"

namespace heddle {
namespace {

// Host threads ask before they take the baton.
std::atomic_ref<std::uint32_t> anyPoison() { return std::atomic_ref(__heddle_host_watch.hasPoison); }

bool hasPoison(Address address, unsigned size) {
  for (Address at = address; at < address + size; ++at) {
    if (*pointerTo(at) != poisonAt(at)) return false;
  }
  return true;
}

}  // namespace

bool UnsetOnHost::mayBeAny() { return anyPoison().load(std::memory_order_relaxed) != 0; }

void UnsetOnHost::poison(Allocation& allocation) {
  if (!device_.run().machine.rules().poisonsForHost) return;
  anyPoison() = 1;
  allocation.isPoisoned = true;
  memory_.mappings.fill({allocation.base, roundDown(allocation.size, 4)}, kDevicePoison);
  for (Address at = allocation.base + roundDown(allocation.size, 4); at < allocation.base + allocation.size; ++at)
    *pointerTo(at) = poisonAt(at);
  deliveries_.latest = allocation.base;
}

// It is empty if none is. The ends of pitched rows do not count.
std::vector<bool> UnsetOnHost::unsetIn(const Allocation& allocation, Range source) {
  std::vector<bool> unset;
  memory_.noticeHostWrites(allocation, source.begin, source.size);
  Memory::inPages(allocation, source.begin, source.size, [&](const PagePart& part) {
    if (!part.page.inCells && part.page.isSet(part.begin, part.length)) return;
    const std::uint64_t page = allocation.offsetOf(part.address) - part.begin;
    for (unsigned at = roundDown(part.begin, 4); at < part.begin + part.length; at += 4) {
      forEachBit(Memory::unsetBytes(part, at), [&](unsigned byte) {
        const std::uint64_t offset = page + at + byte;
        const std::uint64_t index = offset - allocation.offsetOf(source.begin);
        if (index >= source.size || (allocation.pitch != 0 && offset % allocation.pitch >= allocation.width)) return;
        // The host has no way to be told of a part of a byte.
        if (memory_.origins.setBitsAt(allocation.base + offset) != 0) return;
        if (unset.empty()) unset.resize(source.size);
        unset[index] = true;
      });
    }
  });
  return unset;
}

// Whether the bytes may be an array of one of the kernels' structs, with nothing unset but its padding.
bool UnsetOnHost::isOnlyPadding(const std::vector<bool>& unset) const {
  return std::ranges::any_of(memory_.paddings, [&](const Padding* padding) {
    bool fits = unset.size() % padding->structSize == 0;
    for (std::size_t at = 0; fits && at < unset.size(); ++at) {
      fits =
          !unset[at] || std::ranges::any_of(std::span(padding->runs, padding->runCount), [&](const Padding::Run& run) {
            return at % padding->structSize - run.offset < run.size;
          });
    }
    return fits;
  });
}

void UnsetOnHost::deliver(const Allocation& allocation, Range source, Address target) {
  const Range range{target, source.size};
  auto& all = deliveries_.byEnd;
  for (auto old = all.upper_bound(target); old != all.end() && old->second.target.meets(range);)
    old = range.holds(old->second.target) ? all.erase(old) : std::next(old);
  if (allocation.startsInitialised() || memory_.isSurelySet(allocation)) return;
  std::vector<bool> unset = unsetIn(allocation, source);
  if (unset.empty() || isOnlyPadding(unset)) return;

  const HostStack& copiedAt = device_.agents().running().issuedAt;
  const Address first = source.begin + (std::find(unset.begin(), unset.end(), true) - unset.begin());
  const Origin origin = memory_.origins.at(first);
  const Site* readAt = origin != 0 ? memory_.origins.provenanceOf(origin).site : &memory_.sites.bulk(Action::Read);
  Log& log = device_.run().log;
  // Whether a load that races finds its memory written is a matter of luck, which whoever accepts the race knows.
  const bool hasRaced = origin != 0 && log.isBlamed(readAt);
  if (isHostCompiled() && !hasRaced && device_.run().machine.rules().poisonsForHost) {
    for (std::uint64_t i = 0; i < unset.size(); ++i) {
      if (unset[i]) *pointerTo(target + i) = poisonAt(target + i);
    }
    anyPoison() = 1;
    deliveries_.latest = target + (first - source.begin);
    all.insert_or_assign(range.end(), Delivery{range, std::move(unset), source.begin, copiedAt, readAt});
    return;
  }
  const std::size_t known = log.findings().size();
  const std::uint32_t index = log.add({Kind::UninitializedRead, Severity::Warning, {copiedAt.digest()}}, [&] {
    Finding finding{.message = fmt::format("the host is given {} that nothing has written, from",
                                           countOf(std::count(unset.begin(), unset.end(), true), "byte")),
                    .locations = {locate(copiedAt, "copied here")},
                    .help = "check that the grid covers all of the output, or copy only the part that is written"};
    placeOf(allocation, first).appendTo(finding);
    return finding;
  });
  if (index >= known) log.holdFor(index, readAt);
}

const Delivery* UnsetOnHost::deliveryAt(Address address) const {
  const auto entry = deliveries_.byEnd.upper_bound(address);
  if (entry == deliveries_.byEnd.end()) return nullptr;
  const Delivery& delivery = entry->second;
  return delivery.target.holds(address) && delivery.isUnset[address - delivery.target.begin] ? &delivery : nullptr;
}

void UnsetOnHost::forEachDelivered(Range range, const std::function<void(Address)>& visit) const {
  const auto& all = deliveries_.byEnd;
  for (auto entry = all.upper_bound(range.begin); entry != all.end() && entry->second.target.meets(range); ++entry) {
    const auto& [target, isUnset, source, copiedAt, readAt] = entry->second;
    for (Address at = roundUp(std::max(range.begin, target.begin), 4); at + 4 <= std::min(range.end(), target.end());
         at += 4) {
      if (isUnset[at - target.begin] && hasPoison(at, 4)) visit(at);
    }
  }
}

bool UnsetOnHost::isUnwritten(Address address) {
  const Allocation* allocation = memory_.allocations.holding(address);
  if (allocation == nullptr || !allocation->isPoisoned) return false;
  memory_.noticeHostWrites(*allocation, address, 1);
  bool isUnset = false;
  Memory::inPages(*allocation, address, 1, [&](const PagePart& part) {
    isUnset = (Memory::unsetBytes(part, roundDown(part.begin, 4)) >> part.begin % 4 & 1) != 0;
  });
  return isUnset;
}

std::optional<Address> UnsetOnHost::sourceOf(Address address, unsigned size, unsigned flags) {
  if (isUnwritten(address)) return address;
  const Address word = roundDown(address, 4);
  const bool isAsLoaded = (flags & kHostEarlier) == 0;
  if (const Delivery* delivery = deliveryAt(address)) {
    // Less than a word matches too easily, unless the copy had no more.
    const Address begin = std::max(word, delivery->target.begin);
    const bool isEnough = size >= 4 || hasPoison(begin, std::min(word + 4, delivery->target.end()) - begin);
    return isEnough ? std::optional(address) : std::nullopt;
  }
  if (size < 4 && !hasPoison(word, 4)) return std::nullopt;
  if (deliveries_.lastCopied) return deliveries_.lastCopied;
  const auto matches = [&](Address other) { return other / kPage == word / kPage && hasPoison(other, 4); };
  const bool hasSecond = size >= 8 || (isAsLoaded && (matches(word - 4) || matches(word + 4)));
  return hasSecond && deliveries_.latest != 0 ? std::optional(deliveries_.latest) : std::nullopt;
}

void UnsetOnHost::load(Range range, unsigned flags) {
  // Of a vector or a buffer, each word is looked at.
  const unsigned size = range.size > 8 ? 4 : range.size;
  bool isReported = false;
  for (Address at = range.size > 8 ? roundUp(range.begin, 4) : range.begin; size != 0 && at + size <= range.end();
       at += size) {
    if ((flags & kHostEarlier) == 0 && !hasPoison(at, size)) continue;
    const std::optional<Address> source = sourceOf(at, size, flags);
    if (!source) continue;
    if ((flags & kHostUses) == 0) return void(deliveries_.lastCopied = source);
    if (!std::exchange(isReported, true)) report(*source, *source != at);
    // The program goes on with the zeros that new memory mostly has.
    if ((flags & kHostEarlier) == 0) std::fill_n(pointerTo(at), size, 0);
  }
}

void UnsetOnHost::report(Address source, bool isCopy) {
  const Delivery* delivery = deliveryAt(source);
  const Address onDevice = delivery != nullptr ? delivery->source + (source - delivery->target.begin) : source;
  const Allocation* allocation = memory_.allocations.nearest(onDevice);
  const HostStack stack = HostStack::from(device_.threads().current().frame);
  // One source is one finding.
  const std::uint64_t place = delivery != nullptr     ? delivery->copiedAt.digest()
                              : allocation != nullptr ? allocation->madeAt.digest()
                                                      : stack.digest();
  Log& log = device_.run().log;
  const std::size_t known = log.findings().size();
  const std::uint32_t index = log.add({Kind::UninitializedRead, Severity::Error, {place}}, [&] {
    Finding finding{.message = isCopy ? "the host uses a copy of what nothing has written, such as" : "the host uses",
                    .locations = {locate(stack, "used here")},
                    .help = delivery != nullptr
                                ? "check that the grid covers all of the output, or use only the part that is written"
                                : "managed and pinned memory starts undefined: clear it, or write it first"};
    (allocation != nullptr ? placeOf(*allocation, onDevice) : Place{.text = "the device's memory"}).appendTo(finding);
    if (!isCopy) finding.message += ", which nothing has written";
    if (delivery != nullptr) finding.locations.push_back(locate(delivery->copiedAt, "copied here"));
    return finding;
  });
  if (index < known) return;
  // What is read too early may only seem unset, and the race with its writer may show later.
  log.holdFor(index, delivery != nullptr ? delivery->readAt : &memory_.sites.bulk(Action::Read));
}

}  // namespace heddle
