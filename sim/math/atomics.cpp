#include "math/atomics.h"

#include <cmath>

#include "math/formats.h"

namespace heddle {
namespace {

std::uint64_t applyToBarrier(AtomicOp op, std::uint64_t old, std::uint64_t arrivals, std::uint64_t bytes) {
  constexpr int kWidth = kBarrierFieldWidth;
  constexpr std::uint64_t kField = (1 << kWidth) - 1;
  if (op == AtomicOp::BarrierInit) return (arrivals & kField) << 2 * kWidth | (arrivals & kField) << kWidth;
  std::uint64_t phase = old >> kBarrierPhaseShift;
  const std::uint64_t expected = ((old >> 2 * kWidth) - (op == AtomicOp::BarrierDrop ? arrivals : 0)) & kField;
  std::uint64_t pending = ((old >> kWidth) - arrivals) & kField;
  const std::uint64_t awaited = (old + bytes) & kField;
  if (pending == 0 && awaited == 0) {
    phase ^= 1;
    pending = expected;
  }
  return phase << kBarrierPhaseShift | expected << 2 * kWidth | pending << kWidth | awaited;
}

}  // namespace

std::uint64_t applyAtomic(AtomicOp op, Type type, std::uint64_t old, std::uint64_t operand, std::uint64_t second,
                          bool flushes) {
  if (isBasicAtomic(op, type)) return applyBasicAtomic(op, type, old, operand, second, flushes);
  if (op >= AtomicOp::BarrierInit) return applyToBarrier(op, old, operand, second);
  if (type == Type::F16x2 || type == Type::BF16x2) {
    const Type half = type == Type::F16x2 ? Type::F16 : Type::BF16;
    return applyAtomic(op, half, old & 0xffff, operand & 0xffff, 0) | applyAtomic(op, half, old >> 16, operand >> 16, 0)
                                                                          << 16;
  }
  const double a = __heddle_sim_widen(old, type);
  const double b = __heddle_sim_widen(operand, type);
  if (op == AtomicOp::Add) return __heddle_sim_fused(a, 1, b, type, Rounding::Nearest);
  if (a == b) return std::signbit(a) == (op == AtomicOp::Min) ? old : operand;
  return (op == AtomicOp::Min ? std::fmin(a, b) : std::fmax(a, b)) == a ? old : operand;
}

}  // namespace heddle
