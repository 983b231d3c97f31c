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

template <unsigned Size, class Parent, class T, class Op = plus<T>>
__HEDDLE_DEVICE T inclusive_scan(const thread_block_tile<Size, Parent, true>& tile, T value, Op op = {}) {
  T before = value = inclusive_scan(coalesced_group(~0U), value, op);
  tile.__amongWarps(value, 31, [&](unsigned warp, T total) {
    if (warp < tile.thread_rank() / 32) before = warp == 0 ? total : op(before, total);
  });
  return tile.thread_rank() < 32 ? value : op(before, value);
}

template <unsigned Size, class Parent, class T, class Op = plus<T>>
__HEDDLE_DEVICE T exclusive_scan(const thread_block_tile<Size, Parent, true>& tile, T value, Op op = {}) {
  value = inclusive_scan(tile, value, op);
  T earlier = coalesced_group(~0U).shfl_up(value, 1);
  tile.__amongWarps(value, 31,
                    [&](unsigned warp, T last) { earlier = 32 * (warp + 1) == tile.thread_rank() ? last : earlier; });
  return tile.thread_rank() == 0 ? T{} : earlier;
}

}  // namespace cooperative_groups
