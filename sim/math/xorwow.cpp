#include "math/xorwow.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "abi/hooks.h"

namespace heddle {
namespace {

constexpr int kSubsequenceShift = 67;

// What becomes of each bit of the state.
using Jump = std::array<XorwowWords, 160>;

XorwowWords jumped(const Jump& jump, const XorwowWords& words) {
  XorwowWords sum{};
  for (unsigned word = 0; word < words.size(); ++word) {
    for (std::uint32_t bits = words[word]; bits != 0; bits &= bits - 1)
      std::ranges::transform(sum, jump[32 * word + std::countr_zero(bits)], sum.begin(), std::bit_xor());
  }
  return sum;
}

// By 1, 2, 4, ... steps.
const std::vector<Jump>& jumps() {
  static const std::vector<Jump> all = [] {
    std::vector<Jump> made(kSubsequenceShift + 64);
    for (unsigned bit = 0; bit < made[0].size(); ++bit) {
      XorwowWords v{};
      v[bit / 32] = 1U << bit % 32;
      const std::uint32_t mixed = v[0] ^ v[0] >> 2;
      made[0][bit] = {v[1], v[2], v[3], v[4], v[4] ^ v[4] << 4 ^ mixed ^ mixed << 1};
    }
    for (std::size_t i = 1; i < made.size(); ++i)
      std::ranges::transform(made[i - 1], made[i].begin(),
                             [&](const XorwowWords& row) { return jumped(made[i - 1], row); });
    return made;
  }();
  return all;
}

}  // namespace

XorwowWords skipXorwow(XorwowWords words, std::uint64_t subsequences, std::uint64_t steps) {
  for (; subsequences != 0; subsequences &= subsequences - 1)
    words = jumped(jumps()[kSubsequenceShift + std::countr_zero(subsequences)], words);
  for (; steps != 0; steps &= steps - 1) words = jumped(jumps()[std::countr_zero(steps)], words);
  return words;
}

}  // namespace heddle

unsigned __heddle::__heddle_sim_xorwow_skip(unsigned word, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e,
                                            Bits subsequences, Bits steps) {
  // The five words are asked for one after another.
  thread_local std::tuple<heddle::XorwowWords, Bits, Bits> asked;
  thread_local heddle::XorwowWords answer;
  if (const decltype(asked) question{{a, b, c, d, e}, subsequences, steps}; question != asked)
    answer = std::apply(heddle::skipXorwow, asked = question);
  return answer[word];
}
