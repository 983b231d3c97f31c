// atomicAdd and its kin, with their _block and _system forms.
#pragma once

namespace __heddle {
template <class T>
__HEDDLE_DEVICE Bits toBits(T value) {
  Bits bits = 0;
  __builtin_memcpy(&bits, (const void*)&value, sizeof value);
  return bits;
}
template <class T>
__HEDDLE_DEVICE T fromBits(Bits bits) {
  T value;
  __builtin_memcpy((void*)&value, &bits, sizeof value);
  return value;
}
}  // namespace __heddle

#define __HEDDLE_ATOMIC_AT(name, scope, op, T, type, parameters, first, second)                         \
  __HEDDLE_DEVICE T name parameters {                                                                   \
    using namespace __heddle;                                                                           \
    return fromBits<T>(__heddle_atomic(address, AtomicOp::op, Type::type, Order::Relaxed, Scope::scope, \
                                       toBits<T>(first), toBits<T>(second)));                           \
  }
#define __HEDDLE_SCOPES(name, ...)                     \
  __HEDDLE_ATOMIC_AT(name, Device, __VA_ARGS__)        \
  __HEDDLE_ATOMIC_AT(name##_block, Block, __VA_ARGS__) \
  __HEDDLE_ATOMIC_AT(name##_system, System, __VA_ARGS__)
#define __HEDDLE_ATOMIC(name, op, T, type) __HEDDLE_SCOPES(name, op, T, type, (T * address, T value), value, value)
#define __HEDDLE_CAS(T, type) \
  __HEDDLE_SCOPES(atomicCAS, CompareExchange, T, type, (T * address, T expected, T value), expected, value)
#define __HEDDLE_INTEGER_ATOMIC(name, op)  \
  __HEDDLE_ATOMIC(name, op, int, S32)      \
  __HEDDLE_ATOMIC(name, op, unsigned, U32) \
  __HEDDLE_ATOMIC(name, op, unsigned long long, U64)
#define __HEDDLE_WIDE_ATOMIC(name, op) \
  __HEDDLE_INTEGER_ATOMIC(name, op)    \
  __HEDDLE_ATOMIC(name, op, long long, S64)

__HEDDLE_INTEGER_ATOMIC(atomicAdd, Add)
__HEDDLE_INTEGER_ATOMIC(atomicExch, Exchange)
__HEDDLE_WIDE_ATOMIC(atomicMin, Min)
__HEDDLE_WIDE_ATOMIC(atomicMax, Max)
__HEDDLE_WIDE_ATOMIC(atomicAnd, And)
__HEDDLE_WIDE_ATOMIC(atomicOr, Or)
__HEDDLE_WIDE_ATOMIC(atomicXor, Xor)
__HEDDLE_ATOMIC(atomicAdd, Add, float, F32)
__HEDDLE_ATOMIC(atomicExch, Exchange, float, F32)
// Programs define what an architecture lacks for themselves.
#if __HEDDLE_FROM(600)
__HEDDLE_ATOMIC(atomicAdd, Add, double, F64)
#endif
__HEDDLE_ATOMIC(atomicInc, Increment, unsigned, U32)
__HEDDLE_ATOMIC(atomicDec, Decrement, unsigned, U32)
__HEDDLE_SCOPES(atomicSub, Add, int, S32, (int* address, int value), 0U - value, 0)
__HEDDLE_SCOPES(atomicSub, Add, unsigned, U32, (unsigned* address, unsigned value), 0U - value, 0)
__HEDDLE_CAS(int, S32)
__HEDDLE_CAS(unsigned, U32)
__HEDDLE_CAS(unsigned long long, U64)
#if __HEDDLE_FROM(700)
__HEDDLE_CAS(unsigned short, U16)
#endif

#if __HEDDLE_FROM(900)
#define __HEDDLE_VECTOR_ADD(name)                                                                                  \
  __HEDDLE_DEVICE float2 name(float2* address, float2 v) {                                                         \
    return float2{name(&address->x, v.x), name(&address->y, v.y)};                                                 \
  }                                                                                                                \
  __HEDDLE_DEVICE float4 name(float4* address, float4 v) {                                                         \
    return float4{name(&address->x, v.x), name(&address->y, v.y), name(&address->z, v.z), name(&address->w, v.w)}; \
  }
__HEDDLE_VECTOR_ADD(atomicAdd)
__HEDDLE_VECTOR_ADD(atomicAdd_block)
__HEDDLE_VECTOR_ADD(atomicAdd_system)

namespace __heddle {
template <class T, bool Fits = sizeof(T) == 16 && alignof(T) >= 16>
struct Wide {};
template <class T>
struct Wide<T, true> {
  typedef T Type;
  __HEDDLE_DEVICE T exchange(T* address, Scope scope, bool compares, T expected, T value) {
    Bits halves[4];
    __builtin_memcpy(halves, &value, 16);
    __builtin_memcpy(halves + 2, &expected, 16);
    __heddle_sim_wide_atomic(__heddle_site(), Address(address), scope, compares, halves[0], halves[1], halves[2],
                             halves[3]);
    const Bits old[] = {__heddle_sim_wide_result(0), __heddle_sim_wide_result(1)};
    return __builtin_bit_cast(T, old);
  }
};
}  // namespace __heddle

#define __HEDDLE_ANY_WIDE(suffix, scope)                                                                \
  template <class T>                                                                                    \
  __HEDDLE_DEVICE typename __heddle::Wide<T>::Type atomicCAS##suffix(T* address, T expected, T value) { \
    return __heddle::Wide<T>::exchange(address, __heddle::Scope::scope, true, expected, value);         \
  }                                                                                                     \
  template <class T>                                                                                    \
  __HEDDLE_DEVICE typename __heddle::Wide<T>::Type atomicExch##suffix(T* address, T value) {            \
    return __heddle::Wide<T>::exchange(address, __heddle::Scope::scope, false, value, value);           \
  }
__HEDDLE_ANY_WIDE(, Device)
__HEDDLE_ANY_WIDE(_block, Block)
__HEDDLE_ANY_WIDE(_system, System)
#endif
