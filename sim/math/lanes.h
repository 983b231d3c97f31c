// What shuffles and reductions compute, for both engines.
#pragma once
#include <algorithm>

#include "abi/tables.h"

namespace heddle {

// As the PTX manual defines shfl.sync, with its operands b and c. It is -1 if the lane is out of range.
[[gnu::always_inline]] inline int shuffleSource(WarpOp op, int lane, std::uint32_t b, std::uint32_t c) {
  const auto offset = static_cast<int>(b & 31);
  const auto clamp = static_cast<int>(c & 31);
  const auto segment = static_cast<int>(c >> 8 & 31);
  const int bound = (lane & segment) | (clamp & ~segment);
  int source = (lane & segment) | (offset & ~segment);
  if (op == WarpOp::ShuffleUp) source = lane - offset;
  if (op == WarpOp::ShuffleDown) source = lane + offset;
  if (op == WarpOp::ShuffleXor) source = lane ^ offset;
  return (op == WarpOp::ShuffleUp ? source >= bound : source <= bound) ? source : -1;
}

inline std::uint32_t reduce(WarpOp op, std::uint32_t a, std::uint32_t b) {
  const bool lessSigned = static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b);
  switch (op) {
    case WarpOp::Add: return a + b;
    case WarpOp::MinSigned: return lessSigned ? a : b;
    case WarpOp::MaxSigned: return lessSigned ? b : a;
    case WarpOp::MinUnsigned: return std::min(a, b);
    case WarpOp::MaxUnsigned: return std::max(a, b);
    case WarpOp::And: return a & b;
    case WarpOp::Or: return a | b;
    default: return a ^ b;
  }
}

}  // namespace heddle
