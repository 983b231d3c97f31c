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

template <unsigned Size, class T, class Op>
__HEDDLE_DEVICE T reduce(const __TileOfWarps<Size>& tile, T value, Op op) {
  tile.__amongWarps(reduce(coalesced_group(~0U), value, op), 0,
                    [&](unsigned warp, T part) { value = warp == 0 ? part : op(value, part); });
  return value;
}

template <class Group, class Atomic, class T, class Op>
__HEDDLE_DEVICE void reduce_update_async(const Group& group, Atomic&& target, T value, Op op) {
  value = reduce(group, value, op);
  if (group.thread_rank() == 0) details::update(target, value, op);
}

template <class Group, class Target, class T, class Op>
__HEDDLE_DEVICE void reduce_store_async(const Group& group, Target&& target, T value, Op op) {
  value = reduce(group, value, op);
  if (group.thread_rank() != 0) return;
  if constexpr (__is_pointer(__decay(Target))) {
    *target = value;
  } else {
    target.store(value, details::Relaxed{});
  }
}

}  // namespace cooperative_groups
