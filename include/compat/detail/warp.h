// Shuffles, votes, matches and reductions.
#pragma once

namespace __heddle {
__HEDDLE_DEVICE unsigned warp(WarpOp op, unsigned mask, Bits value = 0, Bits argument = 0) {
  return (unsigned)__heddle_sim_warp(__heddle_site(), op, mask, value, argument);
}

// A word at a time, unrolled by recursion so that the value stays in registers.
template <unsigned Offset, unsigned Size, bool Done = (Offset >= Size)>
struct Words {
  __HEDDLE_DEVICE void shuffle(char* bytes, WarpOp op, unsigned mask, Bits argument) {
    const unsigned size = Size - Offset < 4 ? Size - Offset : 4;
    unsigned word = 0;
    __builtin_memcpy(&word, bytes + Offset, size);
    word = warp(op, mask, word, argument);
    __builtin_memcpy(bytes + Offset, &word, size);
    Words<Offset + 4, Size>::shuffle(bytes, op, mask, argument);
  }
};
template <unsigned Offset, unsigned Size>
struct Words<Offset, Size, true> {
  __HEDDLE_DEVICE void shuffle(char*, WarpOp, unsigned, Bits) {}
};

template <class T>
__HEDDLE_DEVICE T shuffle(WarpOp op, unsigned mask, T value, unsigned lane, int width) {
  __heddle_fast_require(__heddle_site(), (unsigned)width - 1 < 32 & (width & (width - 1)) == 0, Rule::ShuffleWidth,
                        (unsigned)width);
  const Bits control = (32 - width) << 8 | (op == WarpOp::ShuffleUp ? 0 : 31);
  Words<0, sizeof(T)>::shuffle((char*)&value, op, mask, control << 32 | lane);
  return value;
}
}  // namespace __heddle

__HEDDLE_DEVICE void __syncwarp(unsigned mask = ~0U) { __heddle::warp(__heddle::WarpOp::Sync, mask); }
__HEDDLE_DEVICE unsigned __activemask() { return __heddle::warp(__heddle::WarpOp::ActiveMask, 0); }
__HEDDLE_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
  return __heddle::warp(__heddle::WarpOp::Ballot, mask, predicate != 0);
}
__HEDDLE_DEVICE int __all_sync(unsigned mask, int predicate) {
  return __heddle::warp(__heddle::WarpOp::All, mask, predicate != 0);
}
__HEDDLE_DEVICE int __any_sync(unsigned mask, int predicate) {
  return __heddle::warp(__heddle::WarpOp::Any, mask, predicate != 0);
}
__HEDDLE_DEVICE int __uni_sync(unsigned mask, int predicate) {
  return __heddle::warp(__heddle::WarpOp::Uniform, mask, predicate != 0);
}

// The forms without a mask are from before Volta, and work among the converged lanes.
#define __HEDDLE_SHUFFLE(name, op, T, Lane)                                          \
  __HEDDLE_DEVICE T name##_sync(unsigned mask, T value, Lane lane, int width = 32) { \
    return __heddle::shuffle(__heddle::WarpOp::op, mask, value, lane, width);        \
  }                                                                                  \
  __HEDDLE_DEVICE T name(T value, Lane lane, int width = 32) {                       \
    return name##_sync(__nvvm_activemask(), value, lane, width);                     \
  }
#define __HEDDLE_SHUFFLES(T)                              \
  __HEDDLE_SHUFFLE(__shfl, ShuffleIndex, T, int)          \
  __HEDDLE_SHUFFLE(__shfl_up, ShuffleUp, T, unsigned)     \
  __HEDDLE_SHUFFLE(__shfl_down, ShuffleDown, T, unsigned) \
  __HEDDLE_SHUFFLE(__shfl_xor, ShuffleXor, T, int)
#define __HEDDLE_EXCHANGES(T) \
  __HEDDLE_SHUFFLES(T)        \
  __HEDDLE_MATCHES(T)
#if !__HEDDLE_FROM(700)
#define __HEDDLE_MATCHES(T)
#else
#define __HEDDLE_MATCHES(T)                                                                           \
  __HEDDLE_DEVICE unsigned __match_any_sync(unsigned mask, T value) {                                 \
    return __heddle::warp(__heddle::WarpOp::MatchAny, mask, __heddle::toBits(value));                 \
  }                                                                                                   \
  __HEDDLE_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* same) {                      \
    const unsigned lanes = __heddle::warp(__heddle::WarpOp::MatchAll, mask, __heddle::toBits(value)); \
    *same = lanes != 0;                                                                               \
    return lanes;                                                                                     \
  }
#endif
__HEDDLE_EXCHANGES(int)
__HEDDLE_EXCHANGES(unsigned)
__HEDDLE_EXCHANGES(long)
__HEDDLE_EXCHANGES(unsigned long)
__HEDDLE_EXCHANGES(long long)
__HEDDLE_EXCHANGES(unsigned long long)
__HEDDLE_EXCHANGES(float)
__HEDDLE_EXCHANGES(double)

#if __HEDDLE_FROM(800)
#define __HEDDLE_REDUCE(name, T, op)                                    \
  __HEDDLE_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {    \
    return __heddle::warp(__heddle::WarpOp::op, mask, (unsigned)value); \
  }
__HEDDLE_REDUCE(add, int, Add)
__HEDDLE_REDUCE(add, unsigned, Add)
__HEDDLE_REDUCE(min, int, MinSigned)
__HEDDLE_REDUCE(min, unsigned, MinUnsigned)
__HEDDLE_REDUCE(max, int, MaxSigned)
__HEDDLE_REDUCE(max, unsigned, MaxUnsigned)
__HEDDLE_REDUCE(and, unsigned, And)
__HEDDLE_REDUCE(or, unsigned, Or)
__HEDDLE_REDUCE(xor, unsigned, Xor)
#endif
