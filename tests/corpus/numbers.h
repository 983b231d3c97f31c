// Seeded operands for tensor cores, and a short form for long results.
#pragma once
#include <cstdint>
#include <cstring>

#include "case.h"

struct Format {
  int exponent, fraction, bytes;  // an exponent of 0 bits makes it an integer
};
constexpr Format kF16{5, 10, 2}, kBF16{8, 7, 2}, kF32{8, 23, 4}, kF64{11, 52, 8}, kE4M3{4, 3, 1}, kE5M2{5, 2, 1}, kByte{0, 8, 1}, kInt{0, 32, 4};

// Sums of the first kind are exact, so they show where each element goes. The others show how a sum is rounded.
enum Spread { kExact, kClose, kWide, kTiny, kHuge, kSpecial, kZeros, kSpreads };

inline uint64_t nextRandom() {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ state >> 29;
}

inline uint64_t randomNumber(Format format, int spread) {
  const uint64_t fraction = nextRandom() & ((1ULL << format.fraction) - 1), roll = nextRandom() >> 8, sign = nextRandom() >> 63;
  if (format.exponent == 0) return spread == kHuge && format.bytes == 4 ? (sign ? 0x7fff0000 : 0x80000000) | fraction % 65536 : fraction;
  const int top = (1 << format.exponent) - 1, bias = top / 2, reach = bias < 12 ? bias : 12;
  const auto number = [&](uint64_t exponent, uint64_t rest) { return (sign << format.exponent | exponent) << format.fraction | rest; };
  switch (spread) {
    case kExact: return number(bias + roll % 2, fraction & 1ULL << (format.fraction - 1));
    case kWide: return number(bias - reach + roll % (reach + 4), fraction);
    case kTiny: return number(roll % 4 == 0 && bias > 15 ? bias - 3 : roll / 4 % 3, fraction >> roll / 16 % 3);
    case kHuge: return number(roll % 8 == 0 ? top - 1 - roll / 8 % 3 : bias, fraction);
    case kSpecial:
      if (roll % 64 == 0) return number(top, roll / 64 % 3 == 0 ? fraction | 3 : 0);
      [[fallthrough]];
    case kZeros: return roll % (spread == kZeros ? 4 : 2) != 0 ? number(0, 0) : number(bias - roll / 4 % reach, fraction);
    default: return number(bias - 1 + roll % 3, fraction);
  }
}

inline unsigned* randomWords(size_t words, Format format, int spread) {
  std::vector<unsigned> values(words);
  for (size_t at = 0; at < 4 * words; at += format.bytes) {
    const uint64_t number = randomNumber(format, spread);
    std::memcpy(reinterpret_cast<char*>(values.data()) + at, &number, format.bytes);
  }
  return upload(values);
}

// Metadata for a sparse operand. An element of 32 bits is a pair of halves.
inline unsigned* randomSparsity(size_t words, bool pairs) {
  std::vector<unsigned> values(words);
  for (unsigned& word : values)
    for (int i = 0; i < 8; ++i) word = word << 4 | "\x4\xe\x8\x9\xc\xd"[(nextRandom() >> 8) % (pairs ? 2 : 6)];
  return upload(values);
}

inline void showDigest(const unsigned* device, size_t words) {
  uint32_t digest = 0;
  for (unsigned word : download(device, words)) digest = (digest ^ digest >> 15 ^ word) * 0x9e3779b1 + 1;
  std::printf(" %08x", digest);
}
