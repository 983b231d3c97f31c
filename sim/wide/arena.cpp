#include "wide/arena.h"

#include <sys/mman.h>

#include "base/refusal.h"
#include "memory/mappings.h"

namespace heddle::wide {
namespace {

constexpr Address kKept = 64 << 20;

}  // namespace

Arena::Arena()
    : size_(std::min(256 * kGibibyte, windows().size)),
      mapping_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      begin_(roundUp(addressOf(mapping_), kHugePage)),
      next_(begin_) {
  if (mapping_ == MAP_FAILED) refuse("there is no address space left for the wide engine");
  madvise(mapping_, size_, MADV_HUGEPAGE);
  madvise(mapping_, size_, MADV_DONTDUMP);
}

Arena::~Arena() { munmap(mapping_, size_); }

void Arena::overflow() {
  refuse("the wide engine has used up its address space; raise `ulimit -v`, or use --engine scalar");
}

void Arena::reset() {
  if (next_ > begin_ + kKept) madvise(pointerTo(begin_ + kKept), next_ - begin_ - kKept, MADV_DONTNEED);
  next_ = begin_;
}

}  // namespace heddle::wide
