#include "process/snapshot.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace heddle {
namespace {

bool protect(Range range, int protection) { return mprotect(pointerTo(range.begin), range.size, protection) == 0; }

bool isZero(Address page) { return isAllZeros(pointerTo(page), kPage); }

Range pagesOf(Range range) {
  const Address begin = roundDown(range.begin, kPage);
  return {begin, roundUp(range.end(), kPage) - begin};
}

// Those parts of the range that lie before and after the hole. Either may be empty.
std::array<Range, 2> around(Range range, Range hole) {
  const Address before = std::clamp(hole.begin, range.begin, range.end());
  const Address after = std::clamp(hole.end(), range.begin, range.end());
  return {{{range.begin, before - range.begin}, {after, range.end() - after}}};
}

}  // namespace

bool Snapshot::listMappings(Range own) {
  // No page has been copied yet.
  char* const text = copies_.front().data();
  const int file = ::open("/proc/self/maps", O_RDONLY);
  std::size_t length = 0;
  for (ssize_t got = 0; (got = read(file, text + length, sizeof copies_ - length - 1)) > 0;) length += got;
  ::close(file);
  char* rest = text;
  while (const char* line = strsep(&rest, "\n")) {
    Address begin = 0;
    Address end = 0;
    std::array<char, 5> rights{};
    std::uint64_t inode = 0;
    // NOLINTNEXTLINE(cert-err34-c): the system's numbers are in range
    if (std::sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64, &begin, &end, rights.data(), &inode) != 4 ||
        rights[1] != 'w' || rights[3] != 'p')
      continue;
    for (const Range part : around({begin, end - begin}, own)) {
      if (rights[2] == 'x' || (part.size != 0 && !mappings_.add({part, inode == 0}))) return false;
    }
  }
  return mappings_.count != 0;
}

bool Snapshot::take(Range own) {
  mappings_.count = closed_.count = pages_.count = mapped_ = 0;
  spareHeap_ = {break_ = syscall(SYS_brk, 0), 64 << 20};
  spare_.size = std::min(64 * kGibibyte, windows().size);
  void* spare = mmap(nullptr, spare_.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  spare_.begin = addressOf(spare);
  if (getpagesize() != kPage || spare == MAP_FAILED ||
      static_cast<Address>(syscall(SYS_brk, spareHeap_.end())) != spareHeap_.end() || !listMappings(own))
    return false;
  // The system writes to the thread's descriptor at any time.
  const Range descriptor = pagesOf({pthread_self(), kPage});
  for (const Mapping& mapping : mappings_.all()) {
    for (const Range part : around(mapping, descriptor)) {
      if (!protect(part, PROT_READ)) return false;
    }
  }
  for (Address page = descriptor.begin; page < descriptor.end(); page += kPage) {
    if (mappingOf({page, kPage}) != nullptr && !keep(page)) return false;
  }
  return true;
}

const Snapshot::Mapping* Snapshot::mappingOf(Range range) const {
  const auto meets = [&](Range closed) { return closed.begin < range.end() && range.begin < closed.end(); };
  if (std::ranges::any_of(closed_.all(), meets)) return nullptr;
  for (const Mapping& mapping : mappings_.all()) {
    if (mapping.holds(range.begin) && range.size <= mapping.end() - range.begin) return &mapping;
  }
  return nullptr;
}

bool Snapshot::keep(Address page) {
  if (!pages_.add(page)) return false;
  wasZero_[pages_.count - 1] = isZero(page);
  if (!wasZero_[pages_.count - 1]) std::memcpy(copies_[pages_.count - 1].data(), pointerTo(page), kPage);
  return protect({page, kPage}, PROT_READ | PROT_WRITE);
}

bool Snapshot::noteFault(Address address) {
  const Address page = roundDown(address, kPage);
  return mappingOf({page, kPage}) != nullptr && std::ranges::count(pages_.all(), page) == 0 && keep(page);
}

bool Snapshot::open(Range range) {
  const Range pages = pagesOf(range);
  for (Address page = pages.begin; page < pages.end(); page += kPage) {
    if (std::ranges::count(pages_.all(), page) == 0 && !noteFault(page)) return false;
  }
  return true;
}

void Snapshot::rewind() {
  for (const Range closed : closed_.all()) {
    protect(closed, PROT_READ);
    for (const Address page : pages_.all()) {
      if (closed.holds(page)) protect({page, kPage}, PROT_READ | PROT_WRITE);
    }
  }
  closed_.count = mapped_ = 0;
  break_ = spareHeap_.begin;
  for (std::size_t i = 0; i < pages_.count; ++i) {
    void* page = pointerTo(pages_.items[i]);
    wasZero_[i] ? std::memset(page, 0, kPage) : std::memcpy(page, copies_[i].data(), kPage);
  }
}

void* Snapshot::map(Address size) {
  if (size > spare_.size - mapped_) return nullptr;
  return pointerTo(spare_.begin + std::exchange(mapped_, mapped_ + roundUp(size, kPage)));
}

bool Snapshot::close(Range range) {
  const Range pages = pagesOf(range);
  const auto holdsAll = [&](const Mapping& own) { return own.holds(pages.begin) && pages.end() <= own.end(); };
  return std::ranges::any_of(mappings_.all(), holdsAll) && closed_.add(pages) && protect(pages, PROT_NONE);
}

bool Snapshot::clear(Range range) {
  const Range pages = pagesOf(range);
  const Mapping* mapping = mappingOf(pages);
  if (mapping == nullptr || !mapping->isAnonymous || pages.size > kMostPages * kPage) return false;
  for (Address page = pages.begin; page < pages.end(); page += kPage) {
    if (isZero(page)) continue;
    if (!open({page, kPage})) return false;
    std::memset(pointerTo(page), 0, kPage);
  }
  return true;
}

Address Snapshot::moveBreak(Address wanted) {
  if (wanted == 0) return break_;
  const Address kept = roundUp(wanted, kPage);
  if (wanted > spareHeap_.end() || (kept < break_ && !clear({kept, break_ - kept}))) return 0;
  return break_ = wanted;
}

}  // namespace heddle
