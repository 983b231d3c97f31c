// include/heddle/annotate.h
#define __HEDDLE__
#include "heddle/annotate.h"

#include <fmt/format.h>

#include "api/api.h"

namespace heddle {
namespace {

// The allocation is null if the range does not lie within one.
template <class Body>
[[gnu::always_inline]] inline void annotate(const void* pointer, std::size_t bytes, Body body) {
  query([&](const Call& call) {
    Allocations& allocations = call.device.allocations();
    const Address address = allocations.shadowed(addressOf(pointer));
    Allocation* allocation = allocations.holding(address);
    const Piece piece{{windowOffset(address), bytes}, call.device.streams().issued(), ~std::uint64_t{0}, call.stack()};
    if (inWindow(address)) {
      body(call, allocation != nullptr && allocation->holds(address, bytes) ? allocation : nullptr, piece);
    } else if (pointer != nullptr) {
      call.device.run().log.notice(
          "<heddle/annotate.h> was told of the host's own memory, which heddle does not check.");
    }
    return cudaSuccess;
  });
}

void complain(const Call& call, Kind kind, std::string message, const HostStack* other = nullptr,
              const char* label = "") {
  Finding finding{.message = std::move(message)};
  if (other != nullptr) finding.related.push_back(locate(*other, label));
  call.report(cudaSuccess, kind, std::move(finding));
}

}  // namespace

void mark_pool(const void* base, std::size_t bytes) {
  annotate(base, bytes, [](const Call& call, Allocation* allocation, const Piece& pool) {
    if (allocation == nullptr)
      return complain(call, Kind::ApiMisuse, "mark_pool() is given more than one allocation holds");
    call.device.allocations().piecesOf(*allocation).addPool(pool);
  });
}

void mark_allocated(const void* piece, std::size_t bytes) {
  annotate(piece, bytes, [](const Call& call, const Allocation* allocation, const Piece& made) {
    if (made.size == 0 && allocation == nullptr) return;
    if (allocation == nullptr || !allocation->pieces || !allocation->pieces->isInPool(made))
      return complain(call, Kind::ApiMisuse,
                      fmt::format("mark_allocated() is given {} that no pool holds", countOf(made.size, "byte")));
    if (const Piece* other = made.size != 0 ? allocation->pieces->meeting(made, made.born) : nullptr)
      return complain(call, Kind::ApiMisuse, "mark_allocated() is given bytes of a piece that is in use",
                      &other->madeAt, "allocated here");
    allocation->pieces->add(made, call.device.streams().waiting() == 0);
  });
}

void mark_freed(const void* piece) {
  annotate(piece, 0, [](const Call& call, const Allocation* allocation, const Piece& now) {
    Piece* own = allocation != nullptr && allocation->pieces ? allocation->pieces->startingAt(now.begin) : nullptr;
    if (own == nullptr)
      return complain(call, Kind::InvalidPointer, "mark_freed() is given a pointer that is not the start of a piece");
    if (!own->isLive(now.born))
      return complain(call, Kind::UseAfterFree, "mark_freed() is given a piece that has been freed already",
                      &own->freedAt, "freed here");
    own->died = now.born;
    own->freedAt = now.madeAt;
  });
}

}  // namespace heddle
