// The persistent vector clock against a plain map.
#include "base/clock.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <map>

namespace {

RC_GTEST_PROP(Clock, AgreesWithAMap, ()) {
  constexpr int kClocks = 4;
  const auto below = [](int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); };
  std::array<heddle::Clock, kClocks> clocks, joined;
  std::array<std::map<heddle::Clock::Key, heddle::Clock::Value>, kClocks> maps;
  std::vector<heddle::Clock::Key> keys;
  for (int steps = below(80); steps > 0; --steps) {
    const int mine = below(kClocks), other = below(kClocks), action = below(8);
    if (action < 4) {
      keys.push_back((heddle::Clock::Key{1} << below(4) * below(12)) + below(10));
      const heddle::Clock::Value value = 1 + below(20);
      clocks[mine].raise(keys.back(), value);
      maps[mine][keys.back()] = std::max(maps[mine][keys.back()], value);
    } else if (action < 6) {
      clocks[mine].join(clocks[other], action == 4 ? heddle::Clock() : joined[mine]);
      joined[mine] = clocks[other];
      for (const auto& [key, value] : maps[other]) maps[mine][key] = std::max(maps[mine][key], value);
    } else if (action == 6) {
      clocks[mine] = clocks[other];
      joined[mine] = joined[other];
      maps[mine] = maps[other];
    } else {
      clocks[mine].storeTail();
    }
    for (int i = 0; i < kClocks; ++i) {
      for (const heddle::Clock::Key key : keys) RC_ASSERT(clocks[i][key] == maps[i][key]);
    }
  }
}

}  // namespace
