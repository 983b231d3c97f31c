// What weak memory keeps beside the newest value of each word: its older stores, and who has read them.
#pragma once
#include <unordered_map>
#include <vector>

#include "exec/access.h"
#include "order/releases.h"

namespace heddle {

struct Store {
  std::uint64_t value = 0;
  Stamp stamp = 0;  // 0 for the value that the word had when its history began
  const Site* site = nullptr;
  ThreadId writer;
  std::uint32_t device = 0;
  bool updates = false;  // it read the store before it, so none may come between the two
  std::vector<Stamp> readers;
  std::shared_ptr<const Released> released;  // with the rest of its release sequence
  std::shared_ptr<const Released> own;       // if it is itself a release
};

// Invariant: the stores are in coherence order, and memory holds the last one's value, or an access that weak memory
// does not follow has changed it.
struct WordHistory {
  Address address;
  std::uint32_t size;
  std::vector<Store> stores;
  bool trimmed = false;  // older stores have been dropped
};

// By aligned 16 bytes. No two histories overlap.
using WordHistories = std::unordered_map<Address, std::vector<WordHistory>>;

// What the sequential fences within a scope have made visible to all later ones.
struct FenceOrder {
  Clock threads;
  Clock streams;
};

// It is common to all launches.
struct WeakMemory {
  WordHistories words;
  std::unordered_map<std::uint32_t, FenceOrder> devices;
  FenceOrder system;
};

}  // namespace heddle
