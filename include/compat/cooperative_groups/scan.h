// Scans over groups, and the operators that they and reductions take.
#pragma once
#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __HEDDLE_OPERATOR(name, value)                        \
  template <class T>                                          \
  struct name {                                               \
    __device__ T operator()(T a, T b) const { return value; } \
  };
__HEDDLE_OPERATOR(plus, a + b)
__HEDDLE_OPERATOR(less, b < a ? b : a)
__HEDDLE_OPERATOR(greater, a < b ? b : a)
__HEDDLE_OPERATOR(bit_and, a& b)
__HEDDLE_OPERATOR(bit_or, a | b)
__HEDDLE_OPERATOR(bit_xor, a ^ b)

template <class T, class Op = plus<T>>
__HEDDLE_DEVICE T inclusive_scan(const coalesced_group& group, T value, Op op = {}) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T earlier = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = op(earlier, value);
  }
  return value;
}

template <class T, class Op = plus<T>>
__HEDDLE_DEVICE T exclusive_scan(const coalesced_group& group, T value, Op op = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

template <unsigned Size, class T, class Op = plus<T>>
__HEDDLE_DEVICE T inclusive_scan(const __TileOfWarps<Size>& tile, T value, Op op = {}) {
  T before = value = inclusive_scan(coalesced_group(~0U), value, op);
  tile.__amongWarps(value, 31, [&](unsigned warp, T total) {
    if (warp < tile.thread_rank() / 32) before = warp == 0 ? total : op(before, total);
  });
  return tile.thread_rank() < 32 ? value : op(before, value);
}

template <unsigned Size, class T, class Op = plus<T>>
__HEDDLE_DEVICE T exclusive_scan(const __TileOfWarps<Size>& tile, T value, Op op = {}) {
  value = inclusive_scan(tile, value, op);
  T earlier = coalesced_group(~0U).shfl_up(value, 1);
  tile.__amongWarps(value, 31,
                    [&](unsigned warp, T last) { earlier = 32 * (warp + 1) == tile.thread_rank() ? last : earlier; });
  return tile.thread_rank() == 0 ? T{} : earlier;
}

namespace details {
// The relaxed order, in whichever type the atomic's own functions take it. This header must not need CCCL.
struct Relaxed {
  template <class Order>
  __device__ constexpr operator Order() const {
    return static_cast<Order>(__ATOMIC_RELAXED);
  }
};

// Combines a value into a cuda::atomic or atomic_ref, with relaxed order, and returns what that held.
template <class Atomic, class T, class Op>
__HEDDLE_DEVICE T update(Atomic&& target, T value, Op op) {
  T old = target.load(Relaxed{});
  while (!target.compare_exchange_weak(old, op(old, value), Relaxed{})) {
  }
  return old;
}

template <class Group, class Atomic, class T, class Op>
__HEDDLE_DEVICE T addTotal(const Group& group, Atomic&& target, T inclusive, Op op) {
  const unsigned last = group.size() - 1;
  return group.shfl(group.thread_rank() == last ? update(target, inclusive, op) : T{}, last);
}
}  // namespace details

template <class Group, class Atomic, class T, class Op = plus<T>>
__HEDDLE_DEVICE T inclusive_scan_update(const Group& group, Atomic&& target, T value, Op op = {}) {
  value = inclusive_scan(group, value, op);
  return op(details::addTotal(group, target, value, op), value);
}

template <class Group, class Atomic, class T, class Op = plus<T>>
__HEDDLE_DEVICE T exclusive_scan_update(const Group& group, Atomic&& target, T value, Op op = {}) {
  const T earlier = exclusive_scan(group, value, op);
  const T old = details::addTotal(group, target, group.thread_rank() == 0 ? value : op(earlier, value), op);
  return group.thread_rank() == 0 ? old : op(old, earlier);
}

}  // namespace cooperative_groups
