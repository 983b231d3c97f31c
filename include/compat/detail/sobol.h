// cuRAND's quasirandom states. The caller gives the direction vectors.
#pragma once

namespace __heddle {

// The point is the scramble, flipped by the direction of each bit that is set in the index's Gray code.
template <class Word, bool IsScrambled>
struct Sobol {
  Word i, x, c, direction_vectors[8 * sizeof(Word)];
};

template <class Word, bool IsScrambled>
__HEDDLE_BOTH void skip(Sobol<Word, IsScrambled>* state, Bits, Bits steps) {
  const Word before = state->i, after = state->i += steps;
  for (Word flipped = (before ^ after) ^ (before ^ after) >> 1; flipped != 0; flipped &= flipped - 1)
    state->x ^= state->direction_vectors[__builtin_ctzll(flipped)];
}

template <class Word, bool IsScrambled>
__HEDDLE_BOTH void start(Sobol<Word, IsScrambled>* state, const Word* directions, Word scramble, Word offset) {
  state->i = 0;
  state->x = state->c = scramble;
  for (unsigned bit = 0; bit < 8 * sizeof(Word); ++bit) state->direction_vectors[bit] = directions[bit];
  skip(state, 0, offset);
}

// The inverse of the normal distribution, taken in the nearer tail.
template <class Word>
__HEDDLE_DEVICE double quantile(Word point) {
  const bool isUpper = point > Word(~point);
  return (isUpper ? -1 : 1) * normcdfinv(((isUpper ? ~point : point) + 0.5) / (Word(-1) + 1.0));
}

}  // namespace __heddle

#define __HEDDLE_SOBOL(State, Word, isScrambled, fraction)                                                \
  typedef __heddle::Sobol<Word, isScrambled> State, State##_t;                                            \
  __HEDDLE_BOTH void skipahead(Word steps, State* state) { __heddle::skip(state, 0, steps); }             \
  __HEDDLE_BOTH Word curand(State* state) {                                                               \
    const Word point = state->x;                                                                          \
    return skipahead(1, state), point;                                                                    \
  }                                                                                                       \
  __HEDDLE_BOTH float curand_uniform(State* state) {                                                      \
    return __heddle::uniform(curand(state) >> (8 * sizeof(Word) - 32));                                   \
  }                                                                                                       \
  __HEDDLE_BOTH double curand_uniform_double(State* state) { return fraction; }                           \
  __HEDDLE_DEVICE float curand_normal(State* state) {                                                     \
    return __heddle::quantile(unsigned(curand(state) >> (8 * sizeof(Word) - 32)));                        \
  }                                                                                                       \
  __HEDDLE_DEVICE double curand_normal_double(State* state) { return __heddle::quantile(curand(state)); } \
  __HEDDLE_DEVICE float curand_log_normal(State* state, float mean, float deviation) {                    \
    return expf(mean + deviation * curand_normal(state));                                                 \
  }                                                                                                       \
  __HEDDLE_DEVICE double curand_log_normal_double(State* state, double mean, double deviation) {          \
    return exp(mean + deviation * curand_normal_double(state));                                           \
  }
#define __HEDDLE_SOBOLS(bits, Word, fraction)                                                          \
  __HEDDLE_SOBOL(curandStateSobol##bits, Word, false, fraction)                                        \
  __HEDDLE_SOBOL(curandStateScrambledSobol##bits, Word, true, fraction)                                \
  __HEDDLE_BOTH void curand_init(const Word* directions, Word offset, curandStateSobol##bits* state) { \
    __heddle::start<Word>(state, directions, 0, offset);                                               \
  }                                                                                                    \
  __HEDDLE_BOTH void curand_init(const Word* directions, Word scramble, Word offset,                   \
                                 curandStateScrambledSobol##bits* state) {                             \
    __heddle::start(state, directions, scramble, offset);                                              \
  }
__HEDDLE_SOBOLS(32, unsigned, __heddle::uniformOf32(curand(state)))
__HEDDLE_SOBOLS(64, unsigned long long, __heddle::uniformOf53(curand(state) >> 11))
