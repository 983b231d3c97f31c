// How far a thread is with its groups of wgmma, and which of its variables they may still read as A.
#pragma once
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "abi/tables.h"

namespace heddle {

class WgmmaGroups {
 public:
  struct Held {
    Bits variable;
    std::uint32_t group;
    std::uint32_t round;
    const Site* reader;
    const Site* change;  // while it was being read
  };

  // The variable gives A's registers to the next product. Returns what it did before, if that was changed too early.
  std::optional<Held> hold(Bits variable) {
    const Held fresh{variable, committed, round_, nullptr, nullptr};
    const auto held = std::ranges::find(held_, variable, &Held::variable);
    if (held == held_.end()) return held_.push_back(fresh), std::nullopt;
    const Held before = std::exchange(*held, fresh);
    return before.change != nullptr ? std::optional(before) : std::nullopt;
  }
  // It gets another value. Within one pass of a loop, a compiler can give that another register.
  void change(const Site& site, Bits variable) {
    const auto held = std::ranges::find(held_, variable, &Held::variable);
    if (held == held_.end() || held->reader == nullptr || waited > held->group) return;
    held->round == round_ ? void(held_.erase(held)) : void(held->change = &site);
  }
  void goRound() { ++round_; }
  void issue(const Site& site) {
    for (Held& held : held_) held.reader = held.reader != nullptr ? held.reader : &site;
  }
  // False if no further group is over by that.
  bool wait(std::uint32_t groupsLeft) {
    isFenced = false;
    if (committed - waited <= groupsLeft) return false;
    waited = committed - groupsLeft;
    return true;
  }

  std::uint32_t committed = 0;
  std::uint32_t waited = 0;
  bool isFenced = false;  // since its last wait

 private:
  std::uint32_t round_ = 0;
  std::vector<Held> held_;
};

}  // namespace heddle
