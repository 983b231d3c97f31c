#include "memory/origins.h"

#include <algorithm>

namespace heddle {

Origin Origins::add(const Provenance& provenance) {
  Ring& ring = numbering.rings[provenance.site];
  if (ring.indices.size() < kRecordsOfASite) {
    ring.indices.push_back(numbering.count++);
    if (records_.size() < numbering.count) records_.emplace_back();
  }
  const std::uint32_t index = ring.indices[ring.next++ % kRecordsOfASite];
  records_[index] = provenance;
  return (kFirstSource + kMostSites + index) << 1 | kOnlyCopied;
}

Provenance Origins::provenanceOf(Origin origin) const {
  const std::uint32_t number = (origin >> 1) - kFirstSource;
  return number < kMostSites ? Provenance{.site = &sites_.of(number)} : records_[number - kMostSites];
}

Origin Origins::packed(Partial partial) {
  if (partial.setBits == 0) return partial.origin;
  const auto [entry, isNew] = numbersOfPartials_.try_emplace(partial, kPacked + partials_.size());
  if (isNew) partials_.push_back(partial);
  return entry->second;
}

void Origins::store(Address address, Origin origin, std::uint8_t setBits) {
  anyStored_ = true;
  Origin& slot = *slotOf(address);
  const unsigned shift = address % 4 * 8;
  slot = packed({origin, (unpacked(slot).setBits & ~(255U << shift)) | std::uint32_t{setBits} << shift});
}

void Origins::erase(Address address, std::uint64_t size) const {
  if (!anyStored_ || size == 0) return;
  // Reading first keeps the pages that were never written unallocated.
  std::replace_if(slotOf(address), slotOf(address + size - 1) + 1, [](Origin origin) { return origin != 0; }, 0);
}

}  // namespace heddle
