// The forms of bulk copies and of wgmma, as the compiler passes them, and the tensor map.
#pragma once
#include <string_view>

#include "abi/tables.h"

namespace heddle {

inline constexpr unsigned kBoxAlignment = 128;  // of a tensor's box in shared memory

struct alignas(8) BulkForm {
  AtomicOp op = AtomicOp::Store;  // any other makes it a reduction
  Type type = Type::U8;
  std::uint8_t rank = 0;   // of a tensor
  bool byColumns = false;  // im2col
  bool toBarrier = false;  // it goes into shared memory, and completes at an mbarrier
  bool multicasts = false;
  bool fromGlobal = false;
  std::uint8_t spare = 0;
};

struct alignas(8) WgmmaForm {
  std::uint16_t columns;
  Type a;
  Type b;
  Type sum;  // single bits are words of U32
  bool sparse;
  bool aInRegisters;
  bool saturates;
};

enum WgmmaOption : std::uint8_t { kAddsToSums, kNegatesA, kNegatesB, kTransposesA, kTransposesB, kSelector };

// A lane's registers for a wgmma. The sums come first.
inline constexpr unsigned kFirstOfA = 128;
inline constexpr unsigned kSparsityRegister = kFirstOfA + 4;

// The values that four bits of a sparse matrix's metadata may have, a bit for each.
inline constexpr unsigned kSparsePairs = 0b0111'1011'1101'1110;
inline constexpr unsigned kOrderedSparsePairs = 0b0111'0011'0001'0000;
inline constexpr unsigned kSparsePairsOfWords = 0b0100'0000'0001'0000;

// What a CUtensorMap holds. Programs may rely only on its size, and on the address coming first.
struct TensorMap {
  static constexpr std::uint32_t kMark = 0x70616d74;
  static constexpr unsigned kMostRank = 5;

  Address address;
  std::uint64_t ignored;  // CUTLASS clears a bit here
  std::array<std::uint64_t, kMostRank - 1> strides;
  std::array<std::uint32_t, kMostRank> lastIndex;
  std::uint32_t mark;
  std::array<std::uint16_t, kMostRank> box;  // for im2col, the first is the channels of a pixel
  std::uint16_t pixels;                      // 0 for a tiled map
  std::array<std::int16_t, 3> lower;
  std::array<std::int16_t, 3> upper;
  std::array<std::uint8_t, kMostRank> steps;
  std::uint8_t lastAxis;
  std::uint8_t type;  // these four have the driver's numbers
  std::uint8_t interleave;
  std::uint8_t swizzle;
  std::uint8_t fill;
  std::array<std::uint8_t, 22> spare;
};
static_assert(sizeof(TensorMap) == 128);

struct TensorElement {
  Type type;
  bool flushes = false;
};
// By CUtensorMapDataType.
inline constexpr std::array<TensorElement, 13> kTensorElements{{{Type::U8},
                                                                {Type::U16},
                                                                {Type::U32},
                                                                {Type::S32},
                                                                {Type::U64},
                                                                {Type::S64},
                                                                {Type::F16},
                                                                {Type::F32},
                                                                {Type::F64},
                                                                {Type::BF16},
                                                                {Type::F32, true},
                                                                {Type::TF32},
                                                                {Type::TF32, true}}};

// Moves the pieces of 16 bytes about within a span of 32, 64 or 128, by the row of 128 bytes in which they lie.
constexpr Address swizzled(Address address, unsigned span, unsigned firstRow = 0) {
  return address ^ (address / 128 - firstRow) % (span / 16) * 16;
}

// The names of the sites that the simulator derives for these.
inline constexpr std::string_view kWgmma = "wgmma";
inline constexpr std::string_view kTensorMap = "tensor map";

}  // namespace heddle
