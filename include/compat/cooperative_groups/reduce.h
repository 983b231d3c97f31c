// Reductions over groups. Every thread gets the result.
#pragma once
#include "scan.h"

namespace cooperative_groups {

template <class T, class Op>
__HEDDLE_DEVICE T reduce(const coalesced_group& group, T value, Op op) {
  if ((group.size() & (group.size() - 1)) != 0) return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
  for (unsigned step = group.size() / 2; step != 0; step /= 2) value = op(value, group.shfl_xor(value, step));
  return value;
}

template <unsigned Size, class Parent, class T, class Op>
__HEDDLE_DEVICE T reduce(const thread_block_tile<Size, Parent, true>& tile, T value, Op op) {
  tile.__amongWarps(reduce(coalesced_group(~0U), value, op), 0,
                    [&](unsigned warp, T part) { value = warp == 0 ? part : op(value, part); });
  return value;
}

}  // namespace cooperative_groups
