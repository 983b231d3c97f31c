// What each atomic operation leaves in memory. Kernels inline this with a constant operation and type.
#pragma once
#include <algorithm>
#include <bit>
#include <cstring>

#include "abi/tables.h"

namespace heddle {

constexpr unsigned sizeOf(Type type) {
  switch (type) {
    case Type::U8:
    case Type::S8:
    case Type::E4M3:
    case Type::E5M2: return 1;
    case Type::U16:
    case Type::S16:
    case Type::F16:
    case Type::BF16: return 2;
    case Type::U64:
    case Type::S64:
    case Type::F64: return 8;
    default: return 4;
  }
}
constexpr bool isFloat(Type type) { return type >= Type::F16; }
constexpr bool isSigned(Type type) { return !isFloat(type) && (static_cast<unsigned>(type) & 1) != 0; }
constexpr std::uint64_t maskOf(Type type) { return ~std::uint64_t{0} >> (64 - 8 * sizeOf(type)); }

constexpr std::int64_t signExtend(std::uint64_t bits, Type type) {
  const unsigned spare = 64 - 8 * sizeOf(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

// A subnormal float becomes the zero of its sign.
constexpr std::uint32_t flushedFloat(std::uint32_t bits) {
  return (bits & 0x7f80'0000) == 0 ? bits & 0x8000'0000 : bits;
}

// For integer types, and for float and double addition. Operands have no bits beyond their type. A sum of floats
// `flushes` subnormals in global memory, and keeps them in shared memory.
inline std::uint64_t applyBasicAtomic(AtomicOp op, Type type, std::uint64_t old, std::uint64_t operand,
                                      std::uint64_t second, bool flushes = false) {
  const bool less = isSigned(type) ? signExtend(operand, type) < signExtend(old, type) : operand < old;
  switch (op) {
    case AtomicOp::Store:
    case AtomicOp::Exchange: return operand;
    case AtomicOp::CompareExchange: return old == operand ? second : old;
    case AtomicOp::Add:
      if (type == Type::F64)
        return std::bit_cast<std::uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(operand));
      if (type == Type::F32) {
        const auto trim = [&](std::uint32_t bits) { return flushes ? flushedFloat(bits) : bits; };
        return trim(
            std::bit_cast<std::uint32_t>(std::bit_cast<float>(trim(old)) + std::bit_cast<float>(trim(operand))));
      }
      return (old + operand) & maskOf(type);
    case AtomicOp::Min: return less ? operand : old;
    case AtomicOp::Max: return less ? old : operand;
    case AtomicOp::And: return old & operand;
    case AtomicOp::Or: return old | operand;
    case AtomicOp::Xor: return old ^ operand;
    case AtomicOp::Nand: return ~(old & operand) & maskOf(type);
    case AtomicOp::Increment: return old >= operand ? 0 : old + 1;
    case AtomicOp::Decrement: return old == 0 || old > operand ? operand : old - 1;
    default: return old;
  }
}

constexpr bool isBasicAtomic(AtomicOp op, Type type) {
  if (op >= AtomicOp::BarrierInit) return false;
  if (!isFloat(type) || op < AtomicOp::Add) return true;
  return op == AtomicOp::Add && (type == Type::F32 || type == Type::F64);
}

// A pair of halves is two atomics.
constexpr unsigned sizeOfAtomicElement(Type type) {
  return type == Type::F16x2 || type == Type::BF16x2 ? 2 : sizeOf(type);
}

constexpr std::uint32_t featureOfAtomic(Type type) {
  const unsigned size = sizeOfAtomicElement(type);
  return size < 4 ? kHasShortAtomics : size == 4 ? kHasWordAtomics : kHasLongAtomics;
}

constexpr bool mixesAtomicSizes(std::uint32_t features) {
  return std::popcount(features & (kHasShortAtomics | kHasWordAtomics | kHasLongAtomics)) > 1;
}

// An mbarrier's word: | phase 1 | expected arrivals 21 | pending arrivals 21 | pending bytes 21 |
inline constexpr int kBarrierPhaseShift = 63;
inline constexpr int kBarrierFieldWidth = 21;
inline constexpr std::uint32_t kMostAtBarrier = (1 << 20) - 1;  // of arrivals, and of bytes
constexpr std::uint32_t pendingArrivals(std::uint64_t barrier) {
  return barrier >> kBarrierFieldWidth & ((1 << kBarrierFieldWidth) - 1);
}

}  // namespace heddle
