// The words that a launch's loops poll.
//
// Polling excuses a word's volatile accesses from racing with each other, but not two stores of different values when
// the second storer cannot know of the first. Whether a word is polled may show only later, so those findings wait
// for the end of the launch.
#pragma once
#include <unordered_map>
#include <unordered_set>

#include "base/log.h"
#include "check/checked_access.h"
#include "check/histories.h"

namespace heddle {

class PolledWords {
 public:
  // The set has the words of global memory that any unsettled operation polls, the host's included.
  explicit PolledWords(std::unordered_set<Address>& polled) : polled_(polled) {}

  bool isPolled(Address address) const {
    return (isShared(address) ? inShared_ : polled_).contains(Releases::wordOf(address));
  }
  // Before `note`, for the stores to the word that blocks have made in wide code.
  void recall(const CheckedAccess& checked, Histories& histories, const SiteTable& sites, const Operations& operations);
  // For each volatile or atomic access. Returns the store that it overwrites blindly, if it does.
  std::optional<Stamp> note(const CheckedAccess& checked, const SiteTable& sites, const Operations& operations);

  // The finding stands if the word turns out to be polled, or else if it turns out not to be.
  template <class Describe>
  void defer(const FindingKey& key, Address address, bool ifPolled, Describe describe) {
    const auto [place, isNew] = index_.try_emplace({key, ifPolled}, deferred_.size());
    if (isNew) deferred_.push_back({key, ifPolled, describe(), {}});
    ++deferred_[place->second].words[Releases::wordOf(address)];
  }
  void conclude(Log& log);

 private:
  struct LastStore {
    Stamp stamp = 0;
    std::uint32_t owner = 0;                             // of shared memory, whose place a later block may have
    std::unordered_map<std::uint64_t, Stamp> observers;  // by thread: when it first saw the value
  };
  struct Deferred {
    FindingKey key;
    bool ifPolled;
    Finding finding;
    std::unordered_map<Address, std::uint64_t> words;  // and how often
  };

  std::unordered_set<Address>& polled_;
  std::unordered_set<Address> inShared_;
  std::unordered_map<Address, LastStore> stores_;
  std::map<std::pair<FindingKey, bool>, std::size_t> index_;
  std::vector<Deferred> deferred_;
};

}  // namespace heddle
