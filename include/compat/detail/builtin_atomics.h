// nvcc's __nv_atomic builtins. Their orders and scopes are constants.
#pragma once

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

namespace __heddle {
__HEDDLE_DEVICE Order orderOf(int order) {
  if (order == __NV_ATOMIC_SEQ_CST) return Order::Sequential;
  return Order((order >= __NV_ATOMIC_CONSUME && order != __NV_ATOMIC_RELEASE) | (order >= __NV_ATOMIC_RELEASE) << 1);
}
__HEDDLE_DEVICE Scope scopeOf(int scope) {
  return Scope((scope >= __NV_THREAD_SCOPE_CLUSTER) + (scope >= __NV_THREAD_SCOPE_DEVICE) +
               (scope == __NV_THREAD_SCOPE_SYSTEM));
}

template <class T>
struct Plain {
  typedef __remove_cv(T) Is;
};

template <AtomicOp Op, class T>
__HEDDLE_DEVICE T atomically(const volatile T* address, T first, T second, int order, int scope) {
  static_assert(sizeof(T) <= 8, "heddle cannot simulate atomics of 128 bits");
  constexpr bool computes = Op == AtomicOp::Add || Op == AtomicOp::Min || Op == AtomicOp::Max;
  constexpr Type type = computes && __is_floating_point(T)
                            ? (sizeof(T) == 4 ? Type::F32 : Type::F64)
                            : Type((sizeof(T) == 8 ? 6 : sizeof(T) / 2 * 2) + (computes && __is_signed(T)));
  return fromBits<T>(__heddle_atomic(address, Op, type, orderOf(order), scopeOf(scope), toBits(first), toBits(second)));
}
}  // namespace __heddle

#define __HEDDLE_ORDERED int order, int scope = __NV_THREAD_SCOPE_SYSTEM
#define __HEDDLE_VALUE typename __heddle::Plain<T>::Is
#define __HEDDLE_BUILTIN_ATOMIC(Result, name, op, operand)                                                        \
  template <class T>                                                                                              \
  __HEDDLE_DEVICE Result __nv_atomic_##name(T* address, __HEDDLE_VALUE value, __HEDDLE_ORDERED) {                 \
    return (Result)__heddle::atomically<__heddle::AtomicOp::op, __HEDDLE_VALUE>(address, operand, operand, order, \
                                                                                scope);                           \
  }
#define __HEDDLE_BUILTIN_UPDATE(name, op, operand)                   \
  __HEDDLE_BUILTIN_ATOMIC(__HEDDLE_VALUE, fetch_##name, op, operand) \
  __HEDDLE_BUILTIN_ATOMIC(void, name, op, operand)
__HEDDLE_BUILTIN_UPDATE(add, Add, value)
__HEDDLE_BUILTIN_UPDATE(sub, Add, 0 - value)
__HEDDLE_BUILTIN_UPDATE(and, And, value)
__HEDDLE_BUILTIN_UPDATE(or, Or, value)
__HEDDLE_BUILTIN_UPDATE(xor, Xor, value)
__HEDDLE_BUILTIN_UPDATE(min, Min, value)
__HEDDLE_BUILTIN_UPDATE(max, Max, value)
__HEDDLE_BUILTIN_ATOMIC(__HEDDLE_VALUE, exchange_n, Exchange, value)
__HEDDLE_BUILTIN_ATOMIC(void, store_n, Store, value)

template <class T>
__HEDDLE_DEVICE __HEDDLE_VALUE __nv_atomic_load_n(T* address, __HEDDLE_ORDERED) {
  return __heddle::atomically<__heddle::AtomicOp::Load, __HEDDLE_VALUE>(address, {}, {}, order, scope);
}
template <class T>
__HEDDLE_DEVICE void __nv_atomic_load(T* address, __HEDDLE_VALUE* out, __HEDDLE_ORDERED) {
  *out = __nv_atomic_load_n(address, order, scope);
}
template <class T>
__HEDDLE_DEVICE void __nv_atomic_store(T* address, const __HEDDLE_VALUE* value, __HEDDLE_ORDERED) {
  __nv_atomic_store_n(address, *value, order, scope);
}
template <class T>
__HEDDLE_DEVICE void __nv_atomic_exchange(T* address, const __HEDDLE_VALUE* value, __HEDDLE_VALUE* out,
                                          __HEDDLE_ORDERED) {
  *out = __nv_atomic_exchange_n(address, *value, order, scope);
}
template <class T>
__HEDDLE_DEVICE bool __nv_atomic_compare_exchange_n(T* address, __HEDDLE_VALUE* expected, __HEDDLE_VALUE value, bool,
                                                    int order, int, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  const auto old = __heddle::atomically<__heddle::AtomicOp::CompareExchange, __HEDDLE_VALUE>(address, *expected, value,
                                                                                             order, scope);
  return __heddle::toBits(old) == __heddle::toBits(*expected) || (*expected = old, false);
}
template <class T>
__HEDDLE_DEVICE bool __nv_atomic_compare_exchange(T* address, __HEDDLE_VALUE* expected, const __HEDDLE_VALUE* value,
                                                  bool weak, int order, int failure,
                                                  int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, order, failure, scope);
}
__HEDDLE_DEVICE void __nv_atomic_thread_fence(__HEDDLE_ORDERED) {
  if (order != __NV_ATOMIC_RELAXED)
    __heddle_sim_fence(__heddle_site(), __heddle::orderOf(order), __heddle::scopeOf(scope));
}
