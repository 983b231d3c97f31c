// cuRAND's device API, for XORWOW (Marsaglia 2003) and Philox 4x32-10 (Salmon and others 2011).
// The integers and the uniform numbers are the GPU's, bit for bit.
#pragma once
#include <math.h>

#include "curand.h"
#include "detail/hooks.h"

struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
typedef curandStateXORWOW curandStateXORWOW_t, curandState, curandState_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

namespace __heddle {

__HEDDLE_BOTH void skip(curandStateXORWOW* state, Bits subsequences, Bits steps) {
  const curandStateXORWOW old = *state;
  for (unsigned i = 0; i < 5; ++i)
    state->v[i] = __heddle_sim_xorwow_skip(i, old.v[0], old.v[1], old.v[2], old.v[3], old.v[4], subsequences, steps);
  state->d += 362437 * unsigned(steps);
}

__HEDDLE_BOTH uint4 philox(uint4 words, uint2 key) {
  for (int round = 0; round < 10; ++round, key.x += 0x9E3779B9, key.y += 0xBB67AE85) {
    const Bits first = 0xD2511F53ULL * words.x, second = 0xCD9E8D57ULL * words.z;
    words = {unsigned(second >> 32) ^ words.y ^ key.x, unsigned(second), unsigned(first >> 32) ^ words.w ^ key.y,
             unsigned(first)};
  }
  return words;
}

// Each value of the counter gives four numbers, and its upper half is the subsequence.
__HEDDLE_BOTH void skip(curandStatePhilox4_32_10* state, Bits subsequences, Bits steps) {
  const unsigned within = state->STATE + steps % 4;
  const Bits blocks = steps / 4 + within / 4;
  const Bits low = (Bits(state->ctr.y) << 32 | state->ctr.x) + blocks;
  const Bits high = (Bits(state->ctr.w) << 32 | state->ctr.z) + subsequences + (low < blocks);
  state->STATE = within % 4;
  state->ctr = {unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)};
  state->output = philox(state->ctr, state->key);
}

__HEDDLE_BOTH float uniform(unsigned bits) { return __builtin_fmaf(bits, 0x1p-32F, 0x1p-33F); }
__HEDDLE_BOTH double uniform(unsigned low, unsigned high) {
  return __builtin_fma(low ^ Bits(high) << 21, 0x1p-53, 0x1p-54);
}

// The Box-Muller transform.
__HEDDLE_BOTH float2 normal(unsigned first, unsigned second) {
  const float radius = sqrtf(-2 * logf(uniform(first))), angle = uniform(second) * 6.2831855F;
  return {radius * sinf(angle), radius * cosf(angle)};
}
__HEDDLE_BOTH double2 normal(uint4 bits) {
  const double radius = sqrt(-2 * log(uniform(bits.x, bits.y))), angle = uniform(bits.z, bits.w) * 6.283185307179586;
  return {radius * sin(angle), radius * cos(angle)};
}

template <class State>
__HEDDLE_BOTH uint4 four(State* state) {
  return {curand(state), curand(state), curand(state), curand(state)};
}

}  // namespace __heddle

__HEDDLE_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                               curandStateXORWOW* state) {
  const unsigned low = 1099087573 * (unsigned(seed) ^ 0xaad26b49),
                 high = 2591861531U * (unsigned(seed >> 32) ^ 0xf7dcefdd);
  *state = {6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  __heddle::skip(state, subsequence, offset);
}
__HEDDLE_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                               curandStatePhilox4_32_10* state) {
  *state = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}};
  __heddle::skip(state, subsequence, offset);
}

__HEDDLE_BOTH unsigned curand(curandStateXORWOW* state) {
  const unsigned mixed = state->v[0] ^ state->v[0] >> 2, last = state->v[4];
  for (int i = 0; i < 4; ++i) state->v[i] = state->v[i + 1];
  return (state->v[4] = last ^ last << 4 ^ mixed ^ mixed << 1) + (state->d += 362437);
}
__HEDDLE_BOTH unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 words = state->output;
  const unsigned index = state->STATE;
  index == 3 ? __heddle::skip(state, 0, 1) : void(++state->STATE);
  return index == 0 ? words.x : index == 1 ? words.y : index == 2 ? words.z : words.w;
}

#define __HEDDLE_ANY_STATE \
  template <class State>   \
  __HEDDLE_BOTH
__HEDDLE_ANY_STATE void skipahead(unsigned long long steps, State* state) { __heddle::skip(state, 0, steps); }
__HEDDLE_ANY_STATE void skipahead_sequence(unsigned long long count, State* state) { __heddle::skip(state, count, 0); }
__HEDDLE_ANY_STATE float curand_uniform(State* state) { return __heddle::uniform(curand(state)); }
__HEDDLE_BOTH double curand_uniform_double(curandStateXORWOW* state) {
  const unsigned low = curand(state);
  return __heddle::uniform(low, curand(state));
}
__HEDDLE_BOTH double curand_uniform_double(curandStatePhilox4_32_10* state) { return (curand(state) + 1.0) * 0x1p-32; }
__HEDDLE_ANY_STATE float2 curand_normal2(State* state) {
  const unsigned first = curand(state);
  return __heddle::normal(first, curand(state));
}
__HEDDLE_ANY_STATE double2 curand_normal2_double(State* state) { return __heddle::normal(__heddle::four(state)); }

// Normal numbers come in pairs. The state keeps the second, and its flag says of which kind that is.
#define __HEDDLE_SECOND_OR(suffix, kind, draw)                                \
  if (state->boxmuller_flag##suffix == (kind))                                \
    return state->boxmuller_flag##suffix = 0, state->boxmuller_extra##suffix; \
  const auto pair = draw;                                                     \
  state->boxmuller_flag##suffix = (kind);                                     \
  state->boxmuller_extra##suffix = pair.y;                                    \
  return pair.x
#define __HEDDLE_NORMALS(T, suffix, exponential)                                             \
  __HEDDLE_ANY_STATE T curand_normal##suffix(State* state) {                                 \
    __HEDDLE_SECOND_OR(suffix, 1, curand_normal2##suffix(state));                            \
  }                                                                                          \
  __HEDDLE_ANY_STATE T##2 curand_log_normal2##suffix(State* state, T mean, T deviation) {    \
    const T##2 pair = curand_normal2##suffix(state);                                         \
    return {exponential(mean + deviation * pair.x), exponential(mean + deviation * pair.y)}; \
  }                                                                                          \
  __HEDDLE_ANY_STATE T curand_log_normal##suffix(State* state, T mean, T deviation) {        \
    __HEDDLE_SECOND_OR(suffix, 2, curand_log_normal2##suffix(state, mean, deviation));       \
  }
__HEDDLE_NORMALS(float, , expf)
__HEDDLE_NORMALS(double, _double, exp)

__HEDDLE_BOTH uint4 curand4(curandStatePhilox4_32_10* state) { return __heddle::four(state); }
__HEDDLE_BOTH float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}
__HEDDLE_BOTH double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return {__heddle::uniform(bits.x, bits.y), __heddle::uniform(bits.z, bits.w)};
}
__HEDDLE_BOTH float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const float2 first = curand_normal2(state), second = curand_normal2(state);
  return {first.x, first.y, second.x, second.y};
}

#ifdef __CUDA__
// These are refused when they are reached.
namespace __heddle {
template <int Bytes>
struct RefusedState {
  Bits opaque[Bytes / 8];
};
template <int Bytes>
__HEDDLE_DEVICE unsigned curand(RefusedState<Bytes>*) {
  return __heddle_refuse("cuRAND's MRG32k3a and Sobol generators"), 0;
}
}  // namespace __heddle
using __heddle::curand;
typedef __heddle::RefusedState<48> curandStateMRG32k3a, curandStateMRG32k3a_t;
template <class First, class Second, class Third, int Bytes>
__HEDDLE_DEVICE void curand_init(First, Second, Third, __heddle::RefusedState<Bytes>* state) {
  curand(state);
}
template <class State>
__HEDDLE_DEVICE unsigned curand_poisson(State*, double) {
  return __heddle_refuse("cuRAND's Poisson distribution"), 0;
}
#endif
