// What threads have released through the words of memory, for others to acquire. It is common to all launches.
#pragma once
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "order/operations.h"

namespace heddle {

// A release sequence: a release, and the read-modify-writes that have followed it in one word.
struct ReleaseSequence {
  std::uint64_t generation = 0;  // a plain store starts a new one
  Knowledge knowledge;
  Knowledge latest;  // the last that was added, which the next will much resemble

  void add(const Knowledge& released) {
    knowledge.join(released, latest);
    latest = released;
  }
};

// What a release gives to those who read it, by how near they are to the thread that made it. Each covers the next.
struct Released {
  Knowledge toBlock;
  Knowledge toDevice;
  Knowledge toSystem;
  Knowledge toCluster;  // between the first two; empty where a cluster has one block

  Knowledge& within(Scope scope) {
    return scope == Scope::Block     ? toBlock
           : scope == Scope::Cluster ? toCluster
           : scope == Scope::Device  ? toDevice
                                     : toSystem;
  }
  void join(const Released& other) {
    toBlock.join(other.toBlock);
    toDevice.join(other.toDevice);
    toSystem.join(other.toSystem);
    toCluster.join(other.toCluster);
  }
};

// The halves of release and acquire patterns that a thread has begun. A barrier hands them on, so that one thread may
// fence and another set the flag, or one read the flag and another fence.
struct Fencing {
  using Part = std::shared_ptr<Released>;  // its holders share it until one changes it

  Part released;  // as of the last fence
  Part seen;      // through relaxed reads, for the next fence of each scope to acquire

  static Released& own(Part& part) {
    if (part.use_count() != 1) part = std::make_shared<Released>(part ? *part : Released{});
    return *part;
  }

  void join(const Fencing& other) {
    for (const auto part : {&Fencing::released, &Fencing::seen}) {
      if (!(this->*part)) this->*part = other.*part;
      if (other.*part && other.*part != this->*part) own(this->*part).join(*(other.*part));
    }
  }
};

struct Releases {
  struct Word {
    std::uint32_t launch = 0;  // the serial of the one operation that has released here, or 0 for several
    Stamp init = 0;            // of an mbarrier
    ReleaseSequence toSystem;
    std::vector<ReleaseSequence> toDevices;
  };

  static Address wordOf(Address address) { return dataAddress(address) / 4; }
  // Goes on with the word's release sequences.
  Word& add(Address address, const Operation& launch, const Knowledge& toDevice, const Knowledge& toSystem) {
    Word& word = words[dataAddress(address)];
    const bool isNew = word.toSystem.generation == 0;
    if (isNew) word.toSystem.generation = ++generations;
    word.launch = isNew || word.launch == launch.serial ? launch.serial : 0;
    if (!toSystem.empty()) word.toSystem.add(toSystem);
    if (toDevice.empty()) return word;
    if (word.toDevices.size() <= launch.device) word.toDevices.resize(launch.device + 1);
    word.toDevices[launch.device].add(toDevice);
    return word;
  }

  std::unordered_map<Address, Word> words;  // by address in the data's window
  std::unordered_set<Address> polled;  // the words of global memory that any unsettled operation polls, or the host
  std::uint64_t generations = 0;
  Clock::Key nextKey = 0;  // the first that no unsettled launch uses
};

}  // namespace heddle
