// A probe watches two integers that the program compares or divides, and keeps their extremes. A search over inputs
// steers by those. It costs one test of a flag in any other run.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>

namespace heddle {

enum class ProbeKind : std::uint16_t {
  Difference,  // keeps the least and the greatest of a - b
  Division,    // keeps the greatest dividend, and the greatest divisor
  Offset,      // keeps the greatest offset of 32 bits, and the least address that it has gone into
};

// Each of its two words only ever rises, so the order of its events does not matter. Zeros stand for no event.
struct Peaks {
  void note(ProbeKind kind, std::int64_t a, std::int64_t b) {
    // The host's addresses differ from run to run.
    constexpr std::int64_t kLargest = std::int64_t{1} << 40;
    const auto isSize = [](std::int64_t value) { return value < kLargest && value > -kLargest; };
    if (kind == ProbeKind::Offset) return add({{raised(a), ~raised(b)}});
    if (!isSize(a) || !isSize(b)) return;
    add(kind == ProbeKind::Division ? Peaks{{raised(a), raised(b)}} : Peaks{{~raised(a - b), raised(a - b)}});
  }
  void add(const Peaks& other) { words = {std::max(words[0], other.words[0]), std::max(words[1], other.words[1])}; }

  bool isEmpty() const { return words[0] == 0; }
  std::int64_t leastDifference() const { return lowered(~words[0]); }
  std::int64_t greatestDifference() const { return lowered(words[1]); }
  std::int64_t dividend() const { return lowered(words[0]); }
  std::int64_t divisor() const { return lowered(words[1]); }
  std::int64_t offset() const { return lowered(words[0]); }
  std::uint64_t address() const { return lowered(~words[1]); }

  std::array<std::uint64_t, 2> words{};

 private:
  static constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  static std::uint64_t raised(std::int64_t value) { return value ^ kSign; }
  static std::int64_t lowered(std::uint64_t word) { return static_cast<std::int64_t>(word ^ kSign); }
};

// How compiled code names one of its function's probes.
struct ProbeWord {
  std::uint16_t index;
  ProbeKind kind;
};

// A probe of the device's. All but the first two fields are for an offset.
struct Probe {
  enum Flag : std::uint16_t { kUnsigned = 1, kComparedIn32Bits = 2 };

  std::uint64_t id;  // the same in every process
  ProbeKind kind;
  std::uint16_t flags;
  std::uint32_t file;
  std::uint32_t line;
  std::uint32_t accepts;
};

}  // namespace heddle
