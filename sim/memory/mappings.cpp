#include "memory/mappings.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/refusal.h"

namespace heddle {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;
std::uint64_t expectedMemory = 8 * kGibibyte;

bool map(Range range, int protection, int placement) {
  void* wanted = pointerTo(range.begin);
  void* given = mmap(wanted, range.size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
  if (given != wanted && given != MAP_FAILED) munmap(given, range.size);
  if (given != wanted) return false;
  madvise(wanted, range.size, MADV_NOHUGEPAGE);
  madvise(wanted, range.size, MADV_DONTDUMP);
  return true;
}

bool view(int file, Range range, int protection, Address offset) {
  return mmap(pointerTo(range.begin), range.size, protection, MAP_SHARED | MAP_NORESERVE | MAP_FIXED, file,
              static_cast<off_t>(offset)) != MAP_FAILED;
}

// The part of a window that belongs to the whole `unit`s between two offsets. Its size may be 0.
Range partOf(Range window, Address begin, Address end, Address unit) {
  const Address scale = window.size / windows().size;
  const Address first = roundUp(begin, unit);
  return {window.begin + first * scale, (std::max(first, roundDown(end, unit)) - first) * scale};
}

void advise(Range range, int advice) {
  if (range.size != 0) madvise(pointerTo(range.begin), range.size, advice);
}

// The system puts nothing into the device's window of its own accord, so a compact one is not worth its cost.
std::vector<Range> mappedOf(const Windows& layout) {
  std::vector ranges{layout.data(), layout.origins(), layout.shadow()};
  if (!layout.isCompact()) ranges.push_back(layout.device());
  return ranges;
}

void unmap(std::span<const Range> ranges) {
  for (const Range range : ranges) munmap(pointerTo(range.begin), range.size);
}

bool adopt(const Windows& layout) {
  const std::vector<Range> ranges = mappedOf(layout);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (!map(ranges[i], ranges[i].begin == layout.begin ? PROT_NONE : kOpen, MAP_FIXED_NOREPLACE))
      return unmap({ranges.data(), i}), false;
  }
  __heddle_windows = layout;
  return true;
}

}  // namespace

void Mappings::expect(std::uint64_t bytes) { expectedMemory = bytes; }

Mappings::Mappings() {
  if (adopt(kSpacious)) return;
  // The first lies above AddressSanitizer's shadow, and the second within 39 bits.
  constexpr std::array kPlaces{20 * kTebibyte, 64 * kGibibyte};
  constexpr Address kSmallest = 128 << 20;
  // Threads' stacks and the program itself need the rest of a limit.
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const Address allowed = std::bit_floor(std::max(kSmallest, limit.rlim_cur / 2 / (2 + kShadowScale)));
  const Address wanted = std::bit_ceil(4 * expectedMemory + 4 * kSmallest);
  for (Address size = std::min(wanted, allowed); size >= kSmallest; size /= 2) {
    for (const Address place : kPlaces) {
      if (place % (2 * size) == 0 && adopt(compactWindows(place, size))) return;
    }
  }
  refuse("there is no room for the device's memory: heddle needs `ulimit -v` to allow 2 GiB, and overcommit");
}

Mappings::~Mappings() {
  unmap(mappedOf(windows()));
  if (mirror_ >= 0) close(mirror_);
}

// The host still cannot touch the device's window, but a debugger ignores protection.
void Mappings::mirrorForDebugger() {
  mirror_ = memfd_create("heddle", MFD_CLOEXEC);
  if (ftruncate(mirror_, static_cast<off_t>(windows().size)) != 0 || !view(mirror_, windows().data(), kOpen, 0) ||
      !view(mirror_, windows().device(), PROT_NONE, 0))
    refuse("the device's memory cannot be mapped for the debugger");
}

void Mappings::showShared(Address pointer, Address slot) const {
  // The system allows only so many mappings, so the views of blocks long gone give way.
  constexpr Address kKept = 4096 * kSharedStride;
  if (mirror_ < 0) return;
  if (kSharedPointers.holds(pointer - kKept)) munmap(pointerTo(pointer - kKept), kSharedStride);
  view(mirror_, {pointer, windows().slotSize}, PROT_NONE, windowOffset(slot));
}

void Mappings::open(Range part) const {
  const Range pages{roundDown(part.begin, systemPage()), part.begin % systemPage() + part.size};
  if (mirror_ < 0 || mprotect(pointerTo(pages.begin), pages.size, kOpen) != 0) map(pages, kOpen, MAP_FIXED);
}

void Mappings::fill(Range range, std::uint32_t word) const {
  constexpr Address kTile = 16 << 20;
  // Views have no huge pages, and so are slower to write.
  const Address tiled = range.size > kGibibyte && mirror_ < 0 ? roundDown(range.size, kTile) : 0;
  std::fill_n(pointerTo<std::uint32_t>(range.begin + tiled), (range.size - tiled) / sizeof word, word);
  if (tiled == 0) return;
  const std::vector<std::uint32_t> tile(kTile / sizeof word, word);
  const int file = memfd_create("heddle", MFD_CLOEXEC);
  bool isMapped = write(file, tile.data(), kTile) == kTile;
  for (Address at = range.begin; isMapped && at < range.begin + tiled; at += kTile)
    isMapped = mmap(pointerTo(at), kTile, kOpen, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, file, 0) != MAP_FAILED;
  close(file);
  if (!isMapped) refuse("the system has no room for another memory mapping");
}

void Mappings::expectDenseUse(Address begin, Address end) const {
  for (const Range window : {windows().data(), windows().shadow()})
    advise(partOf(window, begin, end, kHugePage), MADV_HUGEPAGE);
}

void Mappings::discard(Address begin, Address end) const {
  advise(partOf(windows().data(), begin, end, systemPage()), mirror_ >= 0 ? MADV_REMOVE : MADV_DONTNEED);
  advise(partOf(windows().origins(), begin, end, systemPage()), MADV_DONTNEED);
  discardShadow(begin, end);
}

void Mappings::discardShadow(Address begin, Address end) const {
  advise(partOf(windows().shadow(), begin, end, systemPage()), MADV_DONTNEED);
}

void Mappings::renew(Address begin, Address end) const {
  if (mirror_ >= 0) return discard(begin, end);
  for (const Range window : {windows().data(), windows().origins(), windows().shadow()}) {
    const Range part = partOf(window, begin, end, systemPage());
    if (part.size != 0 && !map(part, kOpen, MAP_FIXED)) refuse("the system has no room for another memory mapping");
  }
}

}  // namespace heddle
