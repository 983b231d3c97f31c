#include "check/places.h"

#include <fmt/format.h>

#include "check/describe.h"
#include "check/names.h"

namespace heddle {
namespace {

std::string_view adjective(Storage storage) {
  constexpr std::array kWords{"device", "constant", "read-only", "managed", "shared", "dynamic shared"};
  return kWords[static_cast<unsigned>(storage)];
}

std::string_view adjective(MemoryKind kind) {
  constexpr std::array kWords{"device",   "managed",     "pinned",   "registered", "array",
                              "reserved", "device-heap", "variable", "constant"};
  return kWords[static_cast<unsigned>(kind)];
}

const Variable* sharedAt(const Launch* launch, Address address, const Site* site) {
  if (site != nullptr && site->variable != nullptr) return site->variable;
  return launch != nullptr && isShared(address) ? launch->sharedLayout().nearest(address) : nullptr;
}

}  // namespace

void Place::appendTo(Finding& finding) const {
  finding.variable = variable;
  finding.message += " " + text;
  if (madeAt) finding.related.push_back(*madeAt);
  if (!note.empty()) finding.notes.push_back(note);
}

Place placeOf(const Variable& variable, std::int64_t offset, const Site* site) {
  const Name name = nameIn(variable, offset, site != nullptr ? site->size : 0);
  const std::string text = fmt::format("{} `{}`", adjective(variable.storage), name.text);
  return {variable.name, text, {}, name.type, name.note, text};
}

Place placeOf(const Allocation& allocation, Address address, const Site* site, const Launch* launch) {
  const std::int64_t offset = allocation.offsetOf(address);
  if (allocation.variable != nullptr) return placeOf(*allocation.variable, offset, site);
  const std::int64_t size = site != nullptr ? site->size : 0;
  const std::optional<Name> name = launch != nullptr ? nameIn(launch->spec(), allocation, address, size) : std::nullopt;
  const std::string part = name                             ? fmt::format("`{}`, byte {}", name->text, offset)
                           : size > 1 && offset % size == 0 ? fmt::format("element {} (byte {})", offset / size, offset)
                                                            : fmt::format("byte {}", offset);
  const std::string text = fmt::format("{} of {}", part, describeAllocation(allocation));
  return {{},
          text,
          whereMade(allocation),
          name ? name->type : std::nullopt,
          name ? name->note : "",
          name ? fmt::format("`{}`", name->text) : text};
}

Place placeOf(const Allocations& allocations, const Launch* launch, Address address, const Site* site) {
  if (const Variable* shared = sharedAt(launch, address, site))
    return placeOf(*shared, offsetIn(*shared, address), site);
  if (isLocal(address)) return {.text = "a local variable", .brief = "a local variable"};
  if (const Allocation* allocation = allocations.nearest(address)) return placeOf(*allocation, address, site, launch);
  const std::string text = fmt::format("address {:#x}", address);
  return {.text = text, .brief = text};
}

const Variable* variableAt(Allocations& allocations, const Launch* launch, Address address, const Site& site) {
  if (const Variable* shared = sharedAt(launch, address, &site)) return shared;
  const Allocation* allocation = allocations.holding(address);
  return allocation != nullptr ? allocation->variable : nullptr;
}

void describeStray(Finding& finding, const Allocation& allocation, Address address, std::uint64_t moment,
                   const Site* site, const Launch* launch) {
  const Piece* piece = allocation.pieces->nearest(windowOffset(address), moment);
  const bool isStale = piece != nullptr && !piece->isLive(moment);
  finding.kind = isStale ? Kind::UseAfterFree : Kind::OutOfBounds;
  const Place place = placeOf(allocation, address, site, launch);
  const bool isVirtual = allocation.kind == MemoryKind::Reserved;
  if (piece == nullptr) {
    place.appendTo(finding);
    finding.message +=
        isVirtual ? ", where nothing is mapped and accessible" : ", in a part of its pool that has not been handed out";
    return;
  }
  finding.message += fmt::format(" {}byte {} of {} of {}, {}", place.brief != place.text ? place.brief + ", " : "",
                                 windowOffset(address) - piece->begin, isVirtual ? "a mapped range" : "a pool's piece",
                                 countOf(piece->size, "byte"),
                                 isStale                               ? "which has been freed"
                                 : piece->holds(windowOffset(address)) ? "and does not fit"
                                                                       : "past its end");
  finding.related.push_back(locate(piece->madeAt, "allocated here"));
  if (isStale) finding.related.push_back(locate(piece->freedAt, "freed here"));
}

void describeUnborn(Finding& finding, const Allocation& allocation) {
  const bool wasFreed = !allocation.freedAt.addresses().empty();
  finding.message += wasFreed ? ", which has been freed, and which its graph has not allocated again"
                              : ", which its stream has not allocated yet";
  if (wasFreed) finding.related.push_back(whereFreed(allocation));
}

std::string describeAllocation(const Allocation& allocation) {
  return fmt::format("a {} allocation of {}", adjective(allocation.kind), countOf(allocation.size, "byte"));
}

Location whereMade(const Allocation& allocation) {
  return allocation.madeInKernel != nullptr ? locate(allocation.madeInKernel->frame, "allocated here")
                                            : locate(allocation.madeAt, "allocated here");
}

Location whereFreed(const Allocation& allocation) {
  return allocation.freedInKernel != nullptr ? locate(allocation.freedInKernel->frame, "freed here")
                                             : locate(allocation.freedAt, "freed here");
}

Finding describeBadFree(const Allocations& allocations, Address address, std::string_view call) {
  const Allocation* allocation = allocations.nearest(address);
  Finding finding{.kind = Kind::InvalidPointer};
  if (allocation == nullptr) {
    finding.message = fmt::format("{} of a pointer that CUDA did not allocate", call);
    return finding;
  }
  const Place place = placeOf(*allocation, address);
  if (place.madeAt) finding.related.push_back(*place.madeAt);
  if (allocation->freed && allocation->base == address) {
    finding.kind = Kind::UseAfterFree;
    finding.message = fmt::format("{} of memory that has been freed already", call);
    finding.related.push_back(whereFreed(*allocation));
  } else {
    finding.message = fmt::format("{} cannot free {}", call, place.text);
  }
  return finding;
}

Finding describeHostDereference(const Allocations& allocations, Address address) {
  const Allocation* allocation = allocations.nearest(address);
  Finding finding{.kind = Kind::OutOfBounds, .message = "the host accesses"};
  placeOf(allocations, nullptr, address).appendTo(finding);
  if (!isHostVisible(address)) {
    finding.kind = Kind::InvalidPointer;
    finding.message += ", which only the device can reach";
    finding.help = "copy the data with cudaMemcpy(), or allocate it as managed memory";
  } else if (allocation != nullptr && allocation->freed) {
    finding.kind = Kind::UseAfterFree;
    finding.message += ", which has been freed";
  } else {
    finding.message += ", outside its bounds";
  }
  return finding;
}

}  // namespace heddle
