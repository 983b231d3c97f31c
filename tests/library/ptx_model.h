// The axioms of the PTX manual's "Memory Consistency Model", by brute force over all candidate executions.
//
// It shares no code with the simulator. It adds two things that heddle promises: all of a word's stores are in one
// order, and there is no cycle of program order, reads-from and Fence-SC order, which rules out load buffering.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <vector>

namespace ptx {

enum Op : std::uint8_t { Load, Store, Exchange, Fence };
enum Order : std::uint8_t { Relaxed, Acquire, Release, AcquireRelease, Sequential };
enum Scope : std::uint8_t { Block, Device };

inline constexpr int kMostEvents = 12;
inline constexpr int kWords = 3;

struct Event {
  int thread;  // its block is half of this
  Op op;
  Order order;
  Scope scope;
  int word;
  int value;

  bool reads() const { return op == Load || op == Exchange; }
  bool writes() const { return op == Store || op == Exchange; }
  bool acquires() const { return order == Acquire || order >= AcquireRelease; }
  bool releases() const { return order >= Release; }
};

// A thread's events are in program order.
using Events = std::vector<Event>;
// What each event read, or 0, and then the last value of each word.
using Outcome = std::vector<int>;

class Relation {
 public:
  template <class Holds>
  Relation(std::size_t size, Holds holds) : rows_(size) {
    for (std::size_t a = 0; a < size; ++a) {
      for (std::size_t b = 0; b < size; ++b) rows_[a] |= holds(a, b) ? 1U << b : 0;
    }
  }

  bool operator()(std::size_t a, std::size_t b) const { return (rows_[a] >> b & 1) != 0; }
  friend Relation operator|(Relation a, const Relation& b) {
    return std::ranges::transform(a.rows_, b.rows_, a.rows_.begin(), std::bit_or{}), a;
  }
  friend Relation operator&(Relation a, const Relation& b) {
    return std::ranges::transform(a.rows_, b.rows_, a.rows_.begin(), std::bit_and{}), a;
  }
  // One and then the other.
  Relation operator*(const Relation& next) const {
    Relation both = *this;
    for (unsigned& row : both.rows_) {
      const unsigned middles = std::exchange(row, 0);
      for (std::size_t middle = 0; middle < rows_.size(); ++middle)
        row |= (middles >> middle & 1) != 0 ? next.rows_[middle] : 0;
    }
    return both;
  }
  Relation closure() const {
    const Relation longer = *this | *this * *this;
    return longer.rows_ == rows_ ? longer : longer.closure();
  }
  bool isIrreflexive() const {
    for (std::size_t a = 0; a < rows_.size(); ++a) {
      if ((*this)(a, a)) return false;
    }
    return true;
  }
  bool isAcyclic() const { return closure().isIrreflexive(); }

 private:
  std::vector<unsigned> rows_;
};

class Model {
 public:
  explicit Model(const Events& events) : events_(events) {}

  std::set<Outcome> outcomes() {
    for (std::size_t i = 0; i < size_; ++i) {
      if (events_[i].writes()) orders_[events_[i].word].push_back(i);
      if (events_[i].order == Sequential) orders_.back().push_back(i);
    }
    tryOrders(0);
    return outcomes_;
  }

 private:
  static constexpr std::size_t kFirstValue = kMostEvents;

  template <class Holds>
  Relation where(Holds holds) const {
    return {size_, [&](std::size_t a, std::size_t b) { return holds(events_[a], events_[b]); }};
  }
  Relation within(const std::vector<std::size_t>& order) const {
    return {size_, [&](std::size_t a, std::size_t b) {
              return std::ranges::find(order, a) < std::ranges::find(order, b) && std::ranges::count(order, b) != 0;
            }};
  }

  void tryOrders(std::size_t next) {
    if (next == orders_.size()) return trySources(0);
    do tryOrders(next + 1);
    while (std::ranges::next_permutation(orders_[next]).found);
  }

  void trySources(std::size_t next) {
    if (next == size_) return judge();
    sources_[next] = kFirstValue;
    const std::vector<std::size_t>& stores = orders_[events_[next].word];
    // Atomicity: an exchange reads the store just before its own.
    if (const auto own = std::ranges::find(stores, next); events_[next].op == Exchange && own != stores.begin())
      sources_[next] = own[-1];
    trySources(next + 1);
    for (std::size_t i = 0; events_[next].op == Load && i < stores.size(); ++i) {
      sources_[next] = stores[i];
      trySources(next + 1);
    }
  }

  void judge() {
    Outcome outcome;
    for (std::size_t i = 0; i < size_; ++i)
      outcome.push_back(sources_[i] != kFirstValue ? events_[sources_[i]].value : 0);
    for (int word = 0; word < kWords; ++word)
      outcome.push_back(orders_[word].empty() ? 0 : events_[orders_[word].back()].value);
    if (!outcomes_.contains(outcome) && isConsistent()) outcomes_.insert(outcome);
  }

  bool isConsistent() const {
    const Relation readsFrom(size_, [&](std::size_t store, std::size_t load) { return sources_[load] == store; });
    const Relation coherence = within(orders_[0]) | within(orders_[1]) | within(orders_[2]);
    const Relation fenceSc = within(orders_.back()) & morallyStrong_;
    const Relation fromRead(size_, [&](std::size_t load, std::size_t store) {
      return load != store && events_[load].reads() && events_[store].writes() && sameWord_(load, store) &&
             (sources_[load] == kFirstValue || coherence(sources_[load], store));
    });
    const Relation communication = readsFrom | coherence | fromRead;
    if (!(program_ | readsFrom | fenceSc).isAcyclic()) return false;
    // Sequential consistency per location.
    if (!((program_ & sameWord_) | (communication & morallyStrong_)).isAcyclic()) return false;

    const Relation observation = (readsFrom & morallyStrong_).closure();
    const Relation synchronises = (releasePattern_ * observation * acquirePattern_ & morallyStrong_) | fenceSc;
    const Relation base = (program_ | synchronises).closure();
    const Relation causality = base | observation * base;
    // Coherence, Fence-SC and Causality: none of these may contradict causality order.
    return (causality * (communication | fenceSc)).isIrreflexive();
  }

  const Events& events_;
  const std::size_t size_ = events_.size();
  const Relation same_{size_, std::equal_to{}};
  const Relation program_ = Relation(size_, std::less{}) & where([](auto a, auto b) { return a.thread == b.thread; });
  const Relation sameWord_ = where([](auto a, auto b) { return a.op != Fence && b.op != Fence && a.word == b.word; });
  const Relation morallyStrong_ =
      where([](auto a, auto b) { return a.thread / 2 == b.thread / 2 || std::min(a.scope, b.scope) == Device; });
  // From a pattern's first event to its write, and from its read to its last event.
  const Relation releasePattern_ = (same_ | program_) & where([](auto a, auto b) {
                                     return a.releases() && b.writes() && (a.op == Fence || a.word == b.word);
                                   });
  const Relation acquirePattern_ = (same_ | program_) & where([](auto a, auto b) {
                                     return a.reads() && b.acquires() && (b.op == Fence || a.word == b.word);
                                   });
  std::array<std::vector<std::size_t>, kWords + 1> orders_;  // of each word's stores, and of the sequential fences
  std::array<std::size_t, kMostEvents> sources_{};
  std::set<Outcome> outcomes_;
};

}  // namespace ptx
