// Every atomic operation, those on half-precision numbers and mbarriers included.
#pragma once
#include "abi/atomic_ops.h"

namespace heddle {

std::uint64_t applyAtomic(AtomicOp op, Type type, std::uint64_t old, std::uint64_t operand, std::uint64_t second,
                          bool flushes = false);

}  // namespace heddle
