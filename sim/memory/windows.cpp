#include "memory/windows.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/refusal.h"

namespace heddle {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;
constexpr std::array kMapped{kDeviceWindow, kDataWindow, kOriginWindow, kShadowWindow};

bool map(Range range, int protection, int placement) {
  void* wanted = pointerTo(range.begin);
  if (mmap(wanted, range.size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0) != wanted)
    return false;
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
  const Address scale = window.size / kWindowSize;
  const Address first = roundUp(begin, unit);
  return {window.begin + first * scale, (std::max(first, roundDown(end, unit)) - first) * scale};
}

void advise(Range range, int advice) {
  if (range.size != 0) madvise(pointerTo(range.begin), range.size, advice);
}

}  // namespace

Windows::Windows() {
  Address total = 0;
  for (const Range window : kMapped) total += window.size;
  for (const Range window : kMapped) {
    if (map(window, window.begin == kDeviceWindow.begin ? PROT_NONE : kOpen, MAP_FIXED_NOREPLACE)) continue;
    refuse(
        fmt::format("the device's {} TiB of address space cannot be reserved; lift `ulimit -v`, allow overcommit, "
                    "and do not build with AddressSanitizer",
                    total / kTebibyte));
  }
}

Windows::~Windows() {
  for (const Range window : kMapped) munmap(pointerTo(window.begin), window.size);
  if (mirror_ >= 0) close(mirror_);
}

// The host still cannot touch the device's window, but a debugger ignores protection.
void Windows::mirrorForDebugger() {
  mirror_ = memfd_create("heddle", MFD_CLOEXEC);
  if (ftruncate(mirror_, kWindowSize) != 0 || !view(mirror_, kDataWindow, kOpen, 0) ||
      !view(mirror_, kDeviceWindow, PROT_NONE, 0))
    refuse("the device's memory cannot be mapped for the debugger");
}

void Windows::showShared(Address pointer, Address slot) const {
  // The system allows only so many mappings, so the views of blocks long gone give way.
  constexpr Address kKept = 4096 * kSharedStride;
  if (mirror_ < 0) return;
  if (kSharedPointers.holds(pointer - kKept)) munmap(pointerTo(pointer - kKept), kSharedStride);
  view(mirror_, {pointer, kSharedStride}, PROT_NONE, windowOffset(slot));
}

void Windows::expectDenseUse(Address begin, Address end) const {
  for (const Range window : {kDataWindow, kShadowWindow}) advise(partOf(window, begin, end, kHugePage), MADV_HUGEPAGE);
}

void Windows::discard(Address begin, Address end) const {
  advise(partOf(kDataWindow, begin, end, kPage), mirror_ >= 0 ? MADV_REMOVE : MADV_DONTNEED);
  for (const Range window : {kOriginWindow, kShadowWindow}) advise(partOf(window, begin, end, kPage), MADV_DONTNEED);
}

void Windows::renew(Address begin, Address end) const {
  if (mirror_ >= 0) return discard(begin, end);
  for (const Range window : {kDataWindow, kOriginWindow, kShadowWindow}) {
    const Range part = partOf(window, begin, end, kPage);
    if (part.size != 0 && !map(part, kOpen, MAP_FIXED)) refuse("the system has no room for another memory mapping");
  }
}

}  // namespace heddle
