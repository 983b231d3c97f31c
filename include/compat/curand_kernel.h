// cuRAND's device API, for XORWOW (Marsaglia 2003), Philox 4x32-10 (Salmon and others 2011), MRG32k3a (L'Ecuyer 1999)
// and Sobol's sequences.
// The integers and the uniform numbers are the GPU's, bit for bit.
#pragma once
#include <math.h>

#include "curand.h"
#include "detail/hooks.h"

#define CURAND_2POW32 (4294967296.0F)
#define CURAND_2POW32_DOUBLE (4294967296.0)
#define CURAND_2POW32_INV (1 / CURAND_2POW32)
#define CURAND_2POW32_INV_DOUBLE (1 / CURAND_2POW32_DOUBLE)
#define CURAND_2POW53_INV_DOUBLE (1.0 / (1ULL << 53))
#define CURAND_PI_DOUBLE (3.141592653589793)
#define CURAND_2PI_DOUBLE (2 * CURAND_PI_DOUBLE)
#define CURAND_2PI (6.2831855F)
#define CURAND_2POW32_INV_2PI (CURAND_2POW32_INV * CURAND_2PI)
#define CURAND_2POW53_INV_2PI_DOUBLE (CURAND_2POW53_INV_DOUBLE * CURAND_2PI_DOUBLE)
// These two are negative in cuRAND.
#define CURAND_SQRT2 (-1.4142135F)
#define CURAND_SQRT2_DOUBLE (-1.4142135623730951)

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
struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
typedef curandStateMRG32k3a curandStateMRG32k3a_t;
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

// One of MRG32k3a's two recurrences, whose next word is a weighted sum of the last three.
template <Bits Modulus, Bits Oldest, Bits Middle, Bits Newest>
struct Recurrence {
  // A number of steps, as the weights that give the word which lies so far after the oldest.
  struct Jump {
    Bits oldest, middle, newest;
  };

  __HEDDLE_BOTH Bits sum(Jump weights, Bits oldest, Bits middle, Bits newest) {
    return (weights.oldest * oldest % Modulus + weights.middle * middle % Modulus + weights.newest * newest % Modulus) %
           Modulus;
  }
  __HEDDLE_BOTH Jump further(Jump jump) {
    return {jump.newest * Oldest % Modulus, (jump.oldest + jump.newest * Middle) % Modulus,
            (jump.middle + jump.newest * Newest) % Modulus};
  }
  __HEDDLE_BOTH Jump both(Jump first, Jump second) {
    const Jump once = further(second), twice = further(once);
    return {sum(first, second.oldest, once.oldest, twice.oldest), sum(first, second.middle, once.middle, twice.middle),
            sum(first, second.newest, once.newest, twice.newest)};
  }
  __HEDDLE_BOTH unsigned step(unsigned* words) {
    const unsigned next = sum({Oldest, Middle, Newest}, words[0], words[1], words[2]);
    return words[0] = words[1], words[1] = words[2], words[2] = next;
  }
  // By `count` times two to the power of `doublings` steps.
  __HEDDLE_BOTH void skip(unsigned* words, Bits count, int doublings) {
    Jump total = {1, 0, 0};
    for (Jump unit = {0, 1, 0}; count != 0; unit = both(unit, unit)) {
      if (doublings-- > 0) continue;
      if (count & 1) total = both(total, unit);
      count >>= 1;
    }
    const Bits oldest = words[0], middle = words[1], newest = words[2];
    for (int i = 0; i < 3; ++i, total = further(total)) words[i] = sum(total, oldest, middle, newest);
  }
};
constexpr Bits kFirstModulus = 4294967087, kSecondModulus = 4294944443;
typedef Recurrence<kFirstModulus, kFirstModulus - 810728, 1403580, 0> FirstRecurrence;
typedef Recurrence<kSecondModulus, kSecondModulus - 1370589, 0, 527612> SecondRecurrence;

__HEDDLE_BOTH void jump(curandStateMRG32k3a* state, Bits count, int doublings) {
  FirstRecurrence::skip(state->s1, count, doublings);
  SecondRecurrence::skip(state->s2, count, doublings);
}
__HEDDLE_BOTH void skip(curandStateMRG32k3a* state, Bits sequences, Bits steps) {
  jump(state, sequences, 127);
  jump(state, steps, 0);
}
// From 1 to the first modulus.
__HEDDLE_BOTH double next(curandStateMRG32k3a* state) {
  const double difference = double(FirstRecurrence::step(state->s1)) - SecondRecurrence::step(state->s2);
  return difference > 0 ? difference : difference + kFirstModulus;
}

// Each gives the middle or the top of one of the equal parts of (0, 1].
__HEDDLE_BOTH float uniform(unsigned bits) { return __builtin_fmaf(bits, 1.0F / (1ULL << 32), 0.5F / (1ULL << 32)); }
__HEDDLE_BOTH double uniformOf32(unsigned bits) { return (bits + 1.0) / (1ULL << 32); }
__HEDDLE_BOTH double uniformOf53(Bits bits) { return __builtin_fma(bits, 1.0 / (1ULL << 53), 0.5 / (1ULL << 53)); }
__HEDDLE_BOTH double uniform(unsigned low, unsigned high) { return uniformOf53(low ^ Bits(high) << 21); }

// The Box-Muller transform.
__HEDDLE_BOTH float2 normal(float2 uniforms) {
  const float radius = sqrtf(-2 * logf(uniforms.x)), angle = uniforms.y * CURAND_2PI;
  return {radius * sinf(angle), radius * cosf(angle)};
}
__HEDDLE_BOTH double2 normal(double2 uniforms) {
  const double radius = sqrt(-2 * log(uniforms.x)), angle = uniforms.y * CURAND_2PI_DOUBLE;
  return {radius * sin(angle), radius * cos(angle)};
}

template <class State>
__HEDDLE_BOTH uint4 four(State* state) {
  return {curand(state), curand(state), curand(state), curand(state)};
}
template <class State>
__HEDDLE_BOTH double2 twoDoubles(State* state) {
  const uint4 bits = four(state);
  return {uniform(bits.x, bits.y), uniform(bits.z, bits.w)};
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
__HEDDLE_BOTH void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a* state) {
  __heddle::jump(state, count, 76);
}
__HEDDLE_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                               curandStateMRG32k3a* state) {
  const unsigned long long low = seed == 0 ? 1 : unsigned(seed) ^ 0x55555555,
                           high = seed == 0 ? 1 : seed >> 32 ^ 0xAAAAAAAA;
  *state = {};
  for (int i = 0; i < 3; ++i) {
    state->s1[i] = 12345 * (i == 1 ? high : low) % __heddle::kFirstModulus;
    state->s2[i] = 12345 * (i == 1 ? low : high) % __heddle::kSecondModulus;
  }
  skipahead_subsequence(subsequence, state);
  __heddle::skip(state, 0, offset);
}

__HEDDLE_BOTH unsigned curand(curandStateMRG32k3a* state) { return __heddle::next(state) * 1.000000048662; }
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
__HEDDLE_BOTH double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return __heddle::uniformOf32(curand(state));
}
__HEDDLE_BOTH double curand_uniform_double(curandStateMRG32k3a* state) {
  return __heddle::next(state) * 2.3283065498378288e-10;
}
__HEDDLE_BOTH float curand_uniform(curandStateMRG32k3a* state) { return curand_uniform_double(state); }
__HEDDLE_ANY_STATE float2 curand_normal2(State* state) {
  return __heddle::normal(float2{curand_uniform(state), curand_uniform(state)});
}
__HEDDLE_ANY_STATE double2 curand_normal2_double(State* state) { return __heddle::normal(__heddle::twoDoubles(state)); }
__HEDDLE_BOTH double2 curand_normal2_double(curandStateMRG32k3a* state) {
  return __heddle::normal(double2{curand_uniform_double(state), curand_uniform_double(state)});
}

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

__HEDDLE_BOTH uint4 curand_Philox4x32_10(uint4 counter, uint2 key) { return __heddle::philox(counter, key); }
__HEDDLE_BOTH uint4 curand4(curandStatePhilox4_32_10* state) { return __heddle::four(state); }
__HEDDLE_BOTH float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}
__HEDDLE_BOTH double2 curand_uniform2_double(curandStatePhilox4_32_10* state) { return __heddle::twoDoubles(state); }
#define __HEDDLE_TWO_PAIRS(Four, pair)    \
  const auto first = pair, second = pair; \
  return Four { first.x, first.y, second.x, second.y }
__HEDDLE_ANY_STATE double4_16a curand_uniform4_double(State* state) {
  __HEDDLE_TWO_PAIRS(double4_16a, curand_uniform2_double(state));
}
__HEDDLE_ANY_STATE float4 curand_normal4(State* state) { __HEDDLE_TWO_PAIRS(float4, curand_normal2(state)); }
__HEDDLE_ANY_STATE double4_16a curand_normal4_double(State* state) {
  __HEDDLE_TWO_PAIRS(double4_16a, curand_normal2_double(state));
}
__HEDDLE_ANY_STATE float4 curand_log_normal4(State* state, float mean, float deviation) {
  __HEDDLE_TWO_PAIRS(float4, curand_log_normal2(state, mean, deviation));
}
__HEDDLE_ANY_STATE double4_16a curand_log_normal4_double(State* state, double mean, double deviation) {
  __HEDDLE_TWO_PAIRS(double4_16a, curand_log_normal2_double(state, mean, deviation));
}

#ifdef __CUDA__
// A small mean takes Knuth's method, and a large one the normal approximation.
template <class State>
__HEDDLE_DEVICE unsigned curand_poisson(State* state, double mean) {
  if (mean > 4000) return sqrt(mean) * curand_normal_double(state) + mean + 0.5;
  if (mean >= 64) __heddle_refuse("curand_poisson() with a mean from 64 to 4000");
  unsigned count = 0;
  for (float rest = expf(mean); (rest *= curand_uniform(state)) > 1;) ++count;
  return count;
}
template <class State>
__HEDDLE_DEVICE unsigned curand_discrete(State*, curandDiscreteDistribution_t) {
  return __heddle_refuse("curand_discrete()"), 0;
}
template <class State>
__HEDDLE_DEVICE uint4 curand_poisson4(State*, double) {
  return __heddle_refuse("curand_poisson4()"), uint4{};
}
template <class State>
__HEDDLE_DEVICE uint4 curand_discrete4(State*, curandDiscreteDistribution_t) {
  return __heddle_refuse("curand_discrete4()"), uint4{};
}

#include "detail/sobol.h"
#endif
