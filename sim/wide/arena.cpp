#include "wide/arena.h"

#include <sys/mman.h>

#include "base/refusal.h"
#include "memory/windows.h"

namespace heddle::wide {
namespace {

constexpr Address kArenaSize = 256 * kGibibyte;
constexpr Address kKept = 64 << 20;

}  // namespace

Arena::Arena()
    : mapping_(mmap(nullptr, kArenaSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      begin_(roundUp(addressOf(mapping_), kHugePage)),
      next_(begin_) {
  if (mapping_ == MAP_FAILED) refuse("there is no address space left for the wide engine");
  madvise(mapping_, kArenaSize, MADV_HUGEPAGE);
  madvise(mapping_, kArenaSize, MADV_DONTDUMP);
}

Arena::~Arena() { munmap(mapping_, kArenaSize); }

void Arena::reset() {
  if (next_ > begin_ + kKept) madvise(pointerTo(begin_ + kKept), next_ - begin_ - kKept, MADV_DONTNEED);
  next_ = begin_;
}

}  // namespace heddle::wide
