// The compact form of a page's shadow, for copies, the host and whole warps.
//
// It says which bytes are unset, and lists the accesses that may not be settled yet. Whoever needs cells has
// Memory::materialise paint them from that, and Memory::compact goes back.
#pragma once
#include <algorithm>
#include <memory>
#include <vector>

#include "abi/cell.h"
#include "base/ids.h"
#include "memory/mappings.h"

namespace heddle {

// A bit for each byte of a page.
struct PageBits {
  std::array<std::uint64_t, kPage / 64> words{};

  static constexpr std::uint64_t run(unsigned length) { return ~std::uint64_t{0} >> (64 - length); }
  // Visits each word that a range meets, with the range's bits in it.
  template <class Visit>
  static void inWords(unsigned begin, unsigned length, Visit visit) {
    for (const unsigned end = begin + length; begin < end; begin = (begin | 63) + 1)
      visit(begin / 64, run(std::min(end - begin, 64 - begin % 64)) << begin % 64);
  }

  [[gnu::always_inline]] bool anyIn(unsigned begin, unsigned length) const {
    std::uint64_t found = 0;
    inWords(begin, length, [&](unsigned word, std::uint64_t bits) { found |= words[word] & bits; });
    return found != 0;
  }
  void set(unsigned begin, unsigned length) {
    inWords(begin, length, [&](unsigned word, std::uint64_t bits) { words[word] |= bits; });
  }
  void clear(unsigned begin, unsigned length) {
    inWords(begin, length, [&](unsigned word, std::uint64_t bits) { words[word] &= ~bits; });
  }
  bool allIn(unsigned begin, unsigned length) const {
    std::uint64_t missing = 0;
    inWords(begin, length, [&](unsigned word, std::uint64_t bits) { missing |= ~words[word] & bits; });
    return missing == 0;
  }
  bool isFull() const {
    std::uint64_t common = ~std::uint64_t{0};
    for (const std::uint64_t word : words) common &= word;
    return common == ~std::uint64_t{0};
  }
  void add(const PageBits& other) {
    for (std::size_t i = 0; i < words.size(); ++i) words[i] |= other.words[i];
  }
  bool meets(const PageBits& other) const {
    std::uint64_t both = 0;
    for (std::size_t i = 0; i < words.size(); ++i) both |= words[i] & other.words[i];
    return both != 0;
  }
};

// The accesses of consecutive threads to consecutive bytes of a page, or a part of one copy.
struct Trace {
  Stamp stamp;  // of the first
  std::uint16_t offset;
  std::uint16_t size;  // of each
  std::uint16_t threads : 11;
  // The same lanes of so many more warps have done the same, each a warp's worth of bytes further on. It has no gap.
  std::uint16_t laterWarps : 5;
  Action action;         // Atomic for each access that is not plain, as a volatile one of a flag is not
  std::uint8_t gap = 0;  // between two threads' bytes, as where each has a field of a struct

  static Trace of(Stamp stamp, std::uint16_t offset, std::uint16_t size, std::uint16_t threads, Action action) {
    return {stamp, offset, size, threads, 0, action};
  }
  unsigned stride() const { return size + gap; }
  // With its gaps.
  unsigned length() const { return stride() * (laterWarps * kWarpSize + threads) - gap; }
  // Counted from its first.
  Trace ofThread(unsigned thread) const {
    return of(stamp + (Stamp{thread} << kThreadShift), offset + thread * stride(), size, 1, action);
  }
  template <class Visit>
  void forEachThread(Visit visit) const {
    for (unsigned warp = 0; warp <= laterWarps; ++warp) {
      for (unsigned thread = 0; thread < threads; ++thread) visit(ofThread(warp * kWarpSize + thread));
    }
  }
  void addTo(PageBits& bits) const {
    for (unsigned warp = 0; warp <= laterWarps; ++warp) bits.set(offset + warp * period(), lengthInWarp());
  }
  bool isAnyIn(const PageBits& bits) const {
    return anyWarp([&](unsigned begin) { return bits.anyIn(begin, lengthInWarp()); });
  }
  bool isAllIn(const PageBits& bits) const {
    return !anyWarp([&](unsigned begin) { return !bits.allIn(begin, lengthInWarp()); });
  }
  bool overlaps(unsigned begin, unsigned bytes) const {
    if (begin >= offset + length() || offset >= begin + bytes) return false;
    const unsigned within = laterWarps != 0 && begin > offset ? (begin - offset) % period() : 0;
    return within < lengthInWarp() || within + bytes > period();
  }
  // Takes in the next one, if that only goes on where it ends.
  bool absorb(const Trace& next) {
    const bool continues = laterWarps == 0 && threads + next.threads <= kMostThreads && leadsTo(next, threads) &&
                           (next.gap == gap || next.threads == 1);
    if (continues) threads += next.threads;
    return continues;
  }
  // Likewise if it is of the next warp's same lanes, as the reads of a stencil are that reach new bytes.
  bool absorbWarp(const Trace& next) {
    const bool repeats = threads == next.threads && threads < kWarpSize && gap == 0 && next.gap == 0 &&
                         leadsTo(next, (laterWarps + 1) * kWarpSize);
    if (repeats) ++laterWarps;
    return repeats;
  }

 private:
  static constexpr int kMostThreads = kWarpSize * kWarpSize;

  unsigned period() const { return size * kWarpSize; }
  unsigned lengthInWarp() const { return stride() * threads - gap; }
  template <class Test>
  bool anyWarp(Test test) const {
    for (unsigned warp = 0; warp <= laterWarps; ++warp) {
      if (test(offset + warp * period())) return true;
    }
    return false;
  }
  bool leadsTo(const Trace& next, unsigned thread) const {
    return stamp + (Stamp{thread} << kThreadShift) == next.stamp && size == next.size &&
           offset + stride() * thread == next.offset && next.laterWarps == 0;
  }
};
static_assert(sizeof(Trace) == 16);

// Invariant: unless it is `inCells`, all its cells are 0. No two of its traces race, and the earlier comes first.
struct Page {
  static constexpr std::size_t kMostTraces = 1 << 12;

  bool inCells = false;
  bool unwritten = false;           // all of it is unset
  bool hasOrigins = false;          // Origins says where its unset values came from
  std::unique_ptr<PageBits> unset;  // some of it is
  std::vector<Trace> traces;

  bool isSet(unsigned begin, unsigned length) const { return !unwritten && !(unset && unset->anyIn(begin, length)); }
  // These bytes have been written, of the `length` that the page has.
  void markSet(const PageBits& written, unsigned length);
  void markSet(unsigned begin, unsigned count, unsigned length);
  void forgetBefore(Time floor);

 private:
  template <class Clear>
  void clearUnset(unsigned length, Clear clear);
};

// Mostly none of a page's bytes or all of them, which takes no room.
class SomeBytes {
 public:
  SomeBytes() = default;
  explicit SomeBytes(const PageBits& bits)
      : isAll_(bits.isFull()), some_(!isAll_ && bits.meets(bits) ? std::make_shared<PageBits>(bits) : nullptr) {}
  bool hold(const Trace& trace) const { return isAll_ || (some_ && trace.isAllIn(*some_)); }

 private:
  bool isAll_ = false;
  std::shared_ptr<const PageBits> some_;
};

// What a launch leaves in a page for later work to be checked against.
struct LeftTraces {
  SomeBytes written;
  SomeBytes read;
  std::vector<Trace> added;  // their times count from the launch's first block
};

}  // namespace heddle
