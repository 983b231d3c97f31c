// Happens-before for a generated program, from what its steps read. It has no clocks, epochs or covering: every edge is
// explicit, and order is reachability.
#pragma once
#include <bitset>
#include <set>
#include <vector>

#include "race_program.h"

namespace generated {

using LinePairs = std::set<std::pair<unsigned, unsigned>>;

class Graph {
 public:
  Graph(const Program& program, const Memory& memory, bool shared)
      : program_(program), memory_(memory), shared_(shared), size_(program.rows * kActors), after_(size_) {
    for (int a = 0; a < size_; ++a) {
      for (int b = 0; b < size_; ++b) after_[a][b] = (actor(a) == actor(b) && a < b) || meet(a, b);
    }
    close();
    inBlock_ = after_;
    for (int a = 0; a < size_; ++a) {
      for (int b = 0; b < size_; ++b) {
        if (observes(b, a)) synchronise(a, b);
      }
    }
    close();
  }

  // The lines of each pair of accesses that race.
  LinePairs races() const {
    LinePairs pairs;
    for (int a = 0; a < size_; ++a) {
      for (int b = 0; b < a; ++b) {
        if (conflict(a, b) && !after_[a][b] && !after_[b][a]) pairs.insert(std::minmax<unsigned>({line(a), line(b)}));
      }
    }
    return pairs;
  }

  // Whether no race can follow from another. After a first, the checker need not tell of all.
  bool isSimple() const {
    int writes = 0;
    for (int a = 0; a < size_; ++a) {
      writes += op(a) >= Write && op(a) <= AddInBlock ? 1 : 0;
      for (int b = 0; b < a; ++b) {
        if (op(a) >= Draw && conflict(a, b)) return false;
      }
    }
    return writes <= 1;
  }

 private:
  static int actor(int event) { return event % kActors; }
  static bool sameBlock(int a, int b) { return actor(a) / kPerBlock == actor(b) / kPerBlock; }
  Step step(int event) const { return program_.steps[event / kActors][actor(event)]; }
  int op(int event) const { return step(event).op; }
  unsigned line(int event) const { return memory_.lines[op(event)][actor(event)]; }
  bool among(int event, std::initializer_list<int> ops) const { return std::ranges::count(ops, op(event)) != 0; }
  bool draws(int event) const { return among(event, {Draw, DrawInBlock, DrawBothWays}); }
  bool posts(int event) const { return among(event, {Post, PostInBlock, PostVolatile}); }
  bool isNarrow(int event) const {
    return among(event, {AddInBlock, FenceInBlock, DrawInBlock, PostInBlock, LookInBlock});
  }

  void close() {
    for (int via = 0; via < size_; ++via) {
      for (auto& reached : after_) {
        if (reached[via]) reached |= after_[via];
      }
    }
  }

  bool meet(int a, int b) const {
    if (a / kActors != b / kActors || !sameBlock(a, b)) return false;
    const auto takesPart = [&](int event) {
      const int lane = actor(event) % kPerBlock;
      const auto [op, word, late] = step(event);
      return op == Barrier || (op == SyncWarp && lane < 3) || (op == SyncPair && (lane == word || lane == word + 1));
    };
    return takesPart(a) && takesPart(b);
  }

  bool observes(int read, int write) const {
    if (draws(read)) return draws(write) && memory_.seen[write] < memory_.seen[read];
    return op(read) >= Look && posts(write) && memory_.seen[read] == write + 1;
  }

  // From the write if it releases, or a fence before it, to the read if it acquires, or a fence after it. The scope of
  // each must hold both threads. A fence may be another thread's, across a barrier.
  void synchronise(int write, int read) {
    const auto reaches = [&](int event) { return !isNarrow(event) || sameBlock(write, read); };
    const auto isFence = [&](int event) { return among(event, {Fence, FenceInBlock}); };
    for (int from = 0; from < size_ && reaches(write) && reaches(read); ++from) {
      if (!reaches(from) ||
          !(from == write ? among(from, {DrawBothWays, Post, PostInBlock}) : isFence(from) && inBlock_[from][write]))
        continue;
      for (int to = 0; to < size_; ++to) {
        if (reaches(to) &&
            (to == read ? among(to, {DrawBothWays, Look, LookInBlock}) : isFence(to) && inBlock_[read][to]))
          after_[from][to] = true;
      }
    }
  }

  bool conflict(int a, int b) const {
    if (op(a) > op(b)) std::swap(a, b);
    const bool outOfScope = (isNarrow(a) || isNarrow(b)) && !sameBlock(a, b);
    if (op(a) >= Draw) return outOfScope && (draws(b) || (posts(a) && op(b) >= Look && step(b).word == actor(a)));
    if (op(a) < Read || op(b) < Write || op(b) > AddInBlock || step(a).word != step(b).word ||
        (shared_ && !sameBlock(a, b)))
      return false;
    if (among(a, {ReadByte, WriteByte}) && op(b) == WriteByte) return actor(a) % 2 == actor(b) % 2;
    return op(a) < Add || outOfScope;
  }

  const Program& program_;
  const Memory& memory_;
  bool shared_;
  int size_;
  std::vector<std::bitset<kEvents>> after_;
  std::vector<std::bitset<kEvents>> inBlock_;  // by program order and barriers alone
};

}  // namespace generated
