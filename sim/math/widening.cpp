#include "math/widening.h"

#include <cstring>

#include "abi/formats.h"
#include "math/vectors.h"

namespace heddle {
namespace {

template <class Bits, class Convert>
[[gnu::always_inline]] inline void convertAll(const unsigned char* __restrict bytes, std::size_t count,
                                              float* __restrict floats, Convert convert) {
  for (std::size_t i = 0; i < count; ++i) {
    Bits bits;
    std::memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
    floats[i] = convert(bits);
  }
}

HEDDLE_FOR_EACH_PROCESSOR void widenAll(const unsigned char* bytes, Type type, std::size_t count, float* floats) {
  const auto plainly = [](auto number) { return static_cast<float>(number); };
  const auto asFloat = [](std::uint32_t bits) { return std::bit_cast<float>(bits); };
  switch (type) {
    case Type::S8: return convertAll<std::int8_t>(bytes, count, floats, plainly);
    case Type::U8: return convertAll<std::uint8_t>(bytes, count, floats, plainly);
    case Type::F16:
      return convertAll<std::uint16_t>(bytes, count, floats, [](unsigned bits) { return widenHalf(bits); });
    case Type::BF16:
      return convertAll<std::uint16_t>(bytes, count, floats, [&](unsigned bits) { return asFloat(bits << 16); });
    case Type::TF32:
      return convertAll<std::uint32_t>(bytes, count, floats, [&](unsigned bits) { return asFloat(bits >> 13 << 13); });
    case Type::E4M3:
      return convertAll<std::uint8_t>(bytes, count, floats,
                                      [&](unsigned bits) { return plainly(widen(bits, Type::E4M3)); });
    case Type::E5M2:
      return convertAll<std::uint8_t>(bytes, count, floats, [](unsigned bits) { return widenHalf(bits << 8); });
    default: return convertAll<float>(bytes, count, floats, plainly);
  }
}

}  // namespace

void widenToFloats(const unsigned char* bytes, Type type, std::size_t count, float* floats) {
  widenAll(bytes, type, count, floats);
}

}  // namespace heddle
