// The intrinsics and overloads that clang's own CUDA headers leave to the toolkit.
#pragma once

// min and max take mixed types, and work on the host too.
#define __HEDDLE_EXTREMES(qualifiers, R, A, B)                     \
  qualifiers R min(A a, B b) { return (R)b < (R)a ? (R)b : (R)a; } \
  qualifiers R max(A a, B b) { return (R)a < (R)b ? (R)b : (R)a; }
#define __HEDDLE_MIXED_EXTREMES(T)                                     \
  __HEDDLE_EXTREMES(__HEDDLE_BOTH, unsigned T, unsigned T, unsigned T) \
  __HEDDLE_EXTREMES(__HEDDLE_BOTH, unsigned T, T, unsigned T)          \
  __HEDDLE_EXTREMES(__HEDDLE_BOTH, unsigned T, unsigned T, T)
#define __HEDDLE_REAL_EXTREMES(R, A, B, suffix)                      \
  __HEDDLE_BOTH R min(A a, B b) { return fmin##suffix((R)a, (R)b); } \
  __HEDDLE_BOTH R max(A a, B b) { return fmax##suffix((R)a, (R)b); }
__HEDDLE_EXTREMES(static inline, int, int, int)
__HEDDLE_EXTREMES(__HEDDLE_BOTH, long, long, long)
__HEDDLE_EXTREMES(__HEDDLE_BOTH, long long, long long, long long)
__HEDDLE_MIXED_EXTREMES(int)
__HEDDLE_MIXED_EXTREMES(long)
__HEDDLE_MIXED_EXTREMES(long long)
__HEDDLE_REAL_EXTREMES(float, float, float, f)
__HEDDLE_REAL_EXTREMES(double, double, double, )
__HEDDLE_REAL_EXTREMES(double, float, double, )
__HEDDLE_REAL_EXTREMES(double, double, float, )

// CUDA's additions to the math library exist on the host too, and have float overloads.
#define __HEDDLE_EXTRA_MATH(name)                                                 \
  extern "C" double __heddle_host_##name(double) __asm__("__nv_" #name);          \
  static inline double name(double x) { return __heddle_host_##name(x); }         \
  static inline float name##f(float x) { return (float)__heddle_host_##name(x); } \
  __HEDDLE_BOTH float name(float x) { return name##f(x); }
// The C library has come to have some of them.
#define __HEDDLE_STANDARD_MATH(name) \
  __HEDDLE_BOTH float name(float x) { return name##f(x); }
#if __GLIBC_PREREQ(2, 42)
__HEDDLE_STANDARD_MATH(rsqrt)
#else
__HEDDLE_EXTRA_MATH(rsqrt)
#endif
#if __GLIBC_PREREQ(2, 41)
__HEDDLE_STANDARD_MATH(sinpi)
__HEDDLE_STANDARD_MATH(cospi)
#else
__HEDDLE_EXTRA_MATH(sinpi)
__HEDDLE_EXTRA_MATH(cospi)
#endif
__HEDDLE_EXTRA_MATH(rcbrt)
__HEDDLE_EXTRA_MATH(erfinv)
__HEDDLE_EXTRA_MATH(erfcinv)
__HEDDLE_EXTRA_MATH(erfcx)
__HEDDLE_EXTRA_MATH(normcdf)
__HEDDLE_EXTRA_MATH(normcdfinv)
// Clang declares these overloads, and leaves them to the toolkit to define.
#define __HEDDLE_FLOAT_OVERLOAD(name) \
  __HEDDLE_DEVICE decltype(name##f(0)) name(float x) { return name##f(x); }
#define __HEDDLE_FLOAT_OVERLOAD2(name, Second) \
  __HEDDLE_DEVICE float name(float x, Second y) { return name##f(x, y); }
#define __HEDDLE_FLOAT_OVERLOADS(a, b, c) \
  __HEDDLE_FLOAT_OVERLOAD(a)              \
  __HEDDLE_FLOAT_OVERLOAD(b)              \
  __HEDDLE_FLOAT_OVERLOAD(c)
__HEDDLE_FLOAT_OVERLOADS(acosh, asinh, atanh)
__HEDDLE_FLOAT_OVERLOADS(cbrt, erf, erfc)
__HEDDLE_FLOAT_OVERLOADS(exp2, expm1, ilogb)
__HEDDLE_FLOAT_OVERLOADS(lgamma, llrint, llround)
__HEDDLE_FLOAT_OVERLOADS(log1p, log2, logb)
__HEDDLE_FLOAT_OVERLOADS(lrint, lround, nearbyint)
__HEDDLE_FLOAT_OVERLOADS(rint, round, tgamma)
__HEDDLE_FLOAT_OVERLOAD(trunc)
__HEDDLE_FLOAT_OVERLOAD2(copysign, float)
__HEDDLE_FLOAT_OVERLOAD2(fdim, float)
__HEDDLE_FLOAT_OVERLOAD2(fmax, float)
__HEDDLE_FLOAT_OVERLOAD2(fmin, float)
__HEDDLE_FLOAT_OVERLOAD2(hypot, float)
__HEDDLE_FLOAT_OVERLOAD2(nextafter, float)
__HEDDLE_FLOAT_OVERLOAD2(remainder, float)
__HEDDLE_FLOAT_OVERLOAD2(scalbln, long)
__HEDDLE_FLOAT_OVERLOAD2(scalbn, int)
__HEDDLE_DEVICE float fma(float a, float b, float c) { return fmaf(a, b, c); }

__HEDDLE_BOTH float exp10(float x) { return exp10f(x); }
__HEDDLE_BOTH void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
__HEDDLE_DEVICE void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
__HEDDLE_DEVICE float __tanhf(float x) { return tanhf(x); }
// CUDA has dropped this one. It is a template, so that a program may define its own.
template <class = void>
__HEDDLE_DEVICE float saturate(float x) {
  return __saturatef(x);
}

__HEDDLE_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return ((__heddle::Bits)high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
__HEDDLE_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return ((__heddle::Bits)high << 32 | low) >> (shift < 32 ? shift : 32);
}
__HEDDLE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
__HEDDLE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}
__HEDDLE_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) { return __nvvm_fns(mask, base, offset); }

#define __HEDDLE_DOT_PRODUCTS(T, Halves, Bytes)                                                                 \
  __HEDDLE_DEVICE T __dp4a(Bytes a, Bytes b, T c) { return c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
  __HEDDLE_DEVICE T __dp2a_lo(Halves a, Bytes b, T c) { return c + a.x * b.x + a.y * b.y; }                     \
  __HEDDLE_DEVICE T __dp2a_hi(Halves a, Bytes b, T c) { return c + a.x * b.z + a.y * b.w; }                     \
  __HEDDLE_DEVICE T __dp4a(T a, T b, T c) {                                                                     \
    return __dp4a(__heddle::fromBits<Bytes>(a), __heddle::fromBits<Bytes>(b), c);                               \
  }                                                                                                             \
  __HEDDLE_DEVICE T __dp2a_lo(T a, T b, T c) {                                                                  \
    return __dp2a_lo(__heddle::fromBits<Halves>(a), __heddle::fromBits<Bytes>(b), c);                           \
  }                                                                                                             \
  __HEDDLE_DEVICE T __dp2a_hi(T a, T b, T c) {                                                                  \
    return __dp2a_hi(__heddle::fromBits<Halves>(a), __heddle::fromBits<Bytes>(b), c);                           \
  }
#if __HEDDLE_FROM(610)
__HEDDLE_DOT_PRODUCTS(int, short2, char4)
__HEDDLE_DOT_PRODUCTS(unsigned, ushort2, uchar4)
#endif

namespace __heddle {
template <class T>
struct Same {
  typedef T Type;
};
}  // namespace __heddle

// The loads that bypass a multiprocessor's cache see other blocks' stores, as volatile ones do. Other cache hints
// change no result.
#define __HEDDLE_HINTED_LOAD(name, space)                                                        \
  template <class T>                                                                             \
  __HEDDLE_DEVICE T name(const T* address) {                                                     \
    alignas(T) unsigned char bytes[sizeof(T)];                                                   \
    __builtin_memcpy(bytes, (const T __attribute__((address_space(space)))*)address, sizeof(T)); \
    return *(const T*)bytes;                                                                     \
  }
__HEDDLE_HINTED_LOAD(__ldg, __HEDDLE_READ_ONLY_SPACE)
__HEDDLE_HINTED_LOAD(__ldca, __HEDDLE_GLOBAL_SPACE)
__HEDDLE_HINTED_LOAD(__ldcs, __HEDDLE_GLOBAL_SPACE)
__HEDDLE_HINTED_LOAD(__ldlu, __HEDDLE_GLOBAL_SPACE)
template <class T>
__HEDDLE_DEVICE T __ldcv(const T* address) {
  typedef unsigned char Bytes __attribute__((vector_size(sizeof(T)), aligned(alignof(T))));
  const Bytes bytes = *(const volatile Bytes __attribute__((address_space(__HEDDLE_GLOBAL_SPACE)))*)address;
  T value;
  __builtin_memcpy((void*)&value, &bytes, sizeof value);
  return value;
}
template <class T>
__HEDDLE_DEVICE T __ldcg(const T* address) {
  return __ldcv(address);
}
#define __HEDDLE_HINTED_STORE(name, space)                                                  \
  template <class T>                                                                        \
  __HEDDLE_DEVICE void name(T* address, typename __heddle::Same<T>::Type value) {           \
    __builtin_memcpy((T __attribute__((address_space(space)))*)address, &value, sizeof(T)); \
  }
__HEDDLE_HINTED_STORE(__stwb, __HEDDLE_GLOBAL_SPACE)
__HEDDLE_HINTED_STORE(__stcg, __HEDDLE_WRITE_THROUGH_SPACE)
__HEDDLE_HINTED_STORE(__stcs, __HEDDLE_GLOBAL_SPACE)
__HEDDLE_HINTED_STORE(__stwt, __HEDDLE_WRITE_THROUGH_SPACE)

#if __HEDDLE_FROM(700)
__HEDDLE_DEVICE void __nanosleep(unsigned nanoseconds) { __heddle_sim_sleep(__heddle_site(), nanoseconds); }
#endif
__HEDDLE_DEVICE void __barrier_sync(unsigned number) { __nvvm_barrier_sync(number); }
__HEDDLE_DEVICE void __barrier_sync_count(unsigned number, unsigned threads) {
  __nvvm_barrier_sync_cnt(number, threads);
}
// Kernels of one stream never overlap here, so the earlier one has always ended.
__HEDDLE_DEVICE void cudaGridDependencySynchronize() { __heddle_sim_await_primary(__heddle_site()); }
__HEDDLE_DEVICE void cudaTriggerProgrammaticLaunchCompletion() { __heddle_sim_admit_dependent(); }

__HEDDLE_DEVICE unsigned __isGlobal(const void* address) {
  return __heddle_sim_in_space(address, __heddle::Space::Global);
}
__HEDDLE_DEVICE unsigned __isShared(const void* address) {
  return __heddle_sim_in_space(address, __heddle::Space::Shared);
}
__HEDDLE_DEVICE unsigned __isConstant(const void* address) {
  return __heddle_sim_in_space(address, __heddle::Space::Constant);
}
__HEDDLE_DEVICE unsigned __isLocal(const void* address) {
  return __heddle_sim_in_space(address, __heddle::Space::Local);
}
__HEDDLE_DEVICE unsigned __isCtaShared(const void* address) { return __isShared(address); }
__HEDDLE_DEVICE unsigned __isGridConstant(const void* address) {
  return __heddle_sim_in_space(address, __heddle::Space::GridConstant);
}
__HEDDLE_DEVICE unsigned __isClusterShared(const void* address) {
  return __heddle_sim_in_space(address, __heddle::Space::ClusterShared);
}
__HEDDLE_DEVICE size_t __cvta_generic_to_shared(const void* address) { return __heddle_shared_address(address); }
__HEDDLE_DEVICE void* __cvta_shared_to_generic(size_t address) { return __heddle_shared_pointer(address); }
#define __HEDDLE_FLAT_SPACE(space, pointer)                                                         \
  __HEDDLE_DEVICE size_t __cvta_generic_to_##space(const void* address) { return (size_t)address; } \
  __HEDDLE_DEVICE void* __cvta_##space##_to_generic(size_t address) { return pointer; }
__HEDDLE_FLAT_SPACE(global, (void*)address)
__HEDDLE_FLAT_SPACE(constant, __heddle_sim_pointer_in(__heddle_site(), address, __heddle::Space::Constant))
__HEDDLE_FLAT_SPACE(local, __heddle_sim_pointer_in(__heddle_site(), address, __heddle::Space::Local))
__HEDDLE_FLAT_SPACE(grid_constant, (void*)address)
__HEDDLE_DEVICE void* __nv_associate_access_property(const void* address, unsigned long long) { return (void*)address; }
__HEDDLE_DEVICE void* __nv_aligned_device_malloc(size_t size, size_t alignment) {
  return __heddle_sim_malloc(__heddle_site(), size, alignment);
}

#define __HEDDLE_SWAP(bits, T) \
  __HEDDLE_BOTH T __nv_bswap##bits(T x) { return __builtin_bswap##bits(x); }
__HEDDLE_SWAP(16, unsigned short)
__HEDDLE_SWAP(32, unsigned)
__HEDDLE_SWAP(64, unsigned long long)

#define __HEDDLE_PAIRS(mode)                                                   \
  __HEDDLE_DEVICE float2 __fadd2_##mode(float2 a, float2 b) {                  \
    return float2{__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y)};           \
  }                                                                            \
  __HEDDLE_DEVICE float2 __fmul2_##mode(float2 a, float2 b) {                  \
    return float2{__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y)};           \
  }                                                                            \
  __HEDDLE_DEVICE float2 __ffma2_##mode(float2 a, float2 b, float2 c) {        \
    return float2{__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)}; \
  }
__HEDDLE_PAIRS(rn)
__HEDDLE_PAIRS(rz)
__HEDDLE_PAIRS(ru)
__HEDDLE_PAIRS(rd)

// Older spellings.
__HEDDLE_DEVICE int syncthreads_count(bool predicate) { return __syncthreads_count(predicate); }
__HEDDLE_DEVICE bool syncthreads_and(bool predicate) { return __syncthreads_and(predicate); }
__HEDDLE_DEVICE bool syncthreads_or(bool predicate) { return __syncthreads_or(predicate); }
#define __HEDDLE_BY_MODE(result, name, usual, parameters, ...)                        \
  __HEDDLE_DEVICE result name(__HEDDLE_LIST parameters, cudaRoundMode mode = usual) { \
    return mode == cudaRoundNearest  ? __##name##_rn(__VA_ARGS__)                     \
           : mode == cudaRoundZero   ? __##name##_rz(__VA_ARGS__)                     \
           : mode == cudaRoundPosInf ? __##name##_ru(__VA_ARGS__)                     \
                                     : __##name##_rd(__VA_ARGS__);                    \
  }
__HEDDLE_BY_MODE(double, dadd, cudaRoundNearest, (double a, double b), a, b)
__HEDDLE_BY_MODE(double, dmul, cudaRoundNearest, (double a, double b), a, b)
__HEDDLE_BY_MODE(int, double2int, cudaRoundZero, (double a), a)
__HEDDLE_BY_MODE(unsigned, double2uint, cudaRoundZero, (double a), a)
__HEDDLE_BY_MODE(long long, double2ll, cudaRoundZero, (double a), a)
__HEDDLE_BY_MODE(unsigned long long, double2ull, cudaRoundZero, (double a), a)
__HEDDLE_BY_MODE(double, ll2double, cudaRoundNearest, (long long a), a)
__HEDDLE_BY_MODE(double, ull2double, cudaRoundNearest, (unsigned long long a), a)
__HEDDLE_DEVICE double dsub(double a, double b, cudaRoundMode mode = cudaRoundNearest) { return dadd(a, -b, mode); }
__HEDDLE_DEVICE double int2double(int a, cudaRoundMode = cudaRoundNearest) { return a; }
__HEDDLE_DEVICE double uint2double(unsigned a, cudaRoundMode = cudaRoundNearest) { return a; }
__HEDDLE_DEVICE double float2double(float a, cudaRoundMode = cudaRoundNearest) { return a; }
