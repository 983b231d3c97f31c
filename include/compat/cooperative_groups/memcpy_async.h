// A group's asynchronous copy. Into shared memory it stays pending until the group waits for it.
#pragma once
#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class Group, class T>
__HEDDLE_DEVICE void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  const size_t unit = ((size_t)to | (size_t)from | bytes) % 4 == 0 ? 4 : 1;
  for (size_t at = group.thread_rank() * unit; at < bytes; at += group.size() * unit) {
    if (__isShared(to)) {
      __heddle_sim_async_copy(__heddle_site(), (char*)to + at, (const char*)from + at, unit, unit);
    } else {
      __builtin_memcpy((char*)to + at, (const char*)from + at, unit);
    }
  }
  __heddle_sim_async_commit();
}

template <class Group, class T>
__HEDDLE_DEVICE void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  memcpy_async(group, to, from, sizeof(T) * (room < count ? room : count));
}

template <unsigned Stages, class Group>
__HEDDLE_DEVICE void wait_prior(const Group& group) {
  __heddle_sim_async_wait(__heddle_site(), Stages);
  group.sync();
}

template <class Group>
__HEDDLE_DEVICE void wait(const Group& group) {
  wait_prior<0>(group);
}

}  // namespace cooperative_groups
