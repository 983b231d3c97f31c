// A checker lives for a whole run, and gives each launch a listener. One that registers itself needs no other change.
#pragma once
#include <memory>

#include "base/log.h"
#include "base/registry.h"
#include "check/histories.h"
#include "check/observations.h"
#include "order/ordering.h"

namespace heddle {

struct CheckOptions {
  bool advise = false;
  bool timelines = false;
  // These fill in the Observations.
  bool probes = false;
  bool results = false;
  bool words = false;
  std::uint64_t word = 0;  // whose updates to list
};

// What the checkers of a run work on.
struct Checking {
  Memory& memory;
  Operations& operations;
  Releases& releases;
  Histories& histories;
  Log& log;
  Observations& observations;
  CheckOptions options;
};

// A piece of an access that no kernel makes: a copy's, a fill's, or the host's own.
struct Transfer {
  Action action;
  Address address;
  std::uint32_t size;          // within one aligned 16 bytes
  const Operation* operation;  // null for the host, if all that is still to come follows it
  const Knowledge* follows;
  const HostStack* host = nullptr;        // where the host is
  const unsigned char* before = nullptr;  // the bytes as they are now, if they are known
  const unsigned char* after = nullptr;   // likewise, those that it writes
  std::uint32_t unset = 0;                // which of those are unset, a bit for each
  unsigned hostFlags = 0;
};

class Checker {
 public:
  virtual ~Checker() = default;
  // The launch is about to run for the first time.
  virtual void watch(Launch& launch, Ordering& ordering) = 0;
  virtual void transferring(const Transfer&) {}
  // Whether a transfer has met an access that could have come on its other side.
  virtual bool sawUnorderedTransfer() const { return false; }
  // The run is over.
  virtual void conclude() {}
};

// Checkers hear each event stage by stage.
enum class Stage : std::uint8_t {
  Inspects,  // it sees the shadow as it was before an access
  Records,   // it changes the shadow
};

struct CheckerKind {
  std::string_view name;
  Stage stage;
  std::unique_ptr<Checker> (*make)(const Checking&);  // gives null if the options do not ask for it
};
HEDDLE_REGISTRY(CheckerKind, checkerKinds)

std::vector<std::unique_ptr<Checker>> makeCheckers(const Checking& checking);

// For a checker that keeps nothing from one launch to the next.
template <class OfLaunch>
std::unique_ptr<Checker> listenerForEachLaunch(const Checking& checking) {
  struct Maker : Checker {
    explicit Maker(const Checking& checking) : checking(checking) {}
    void watch(Launch& launch, Ordering& /*ordering*/) override { launch.listen<OfLaunch>(checking, launch); }
    const Checking checking;
  };
  return std::make_unique<Maker>(checking);
}

// The same, for one that asks what is ordered, and that only some launches need.
template <class OfLaunch>
std::unique_ptr<Checker> listenerWithOrder(const Checking& checking) {
  struct Maker : Checker {
    explicit Maker(const Checking& checking) : checking(checking) {}
    void watch(Launch& launch, Ordering& ordering) override {
      if (OfLaunch::isNeeded(launch.spec())) launch.listen<OfLaunch>(checking, launch, ordering);
    }
    const Checking checking;
  };
  return std::make_unique<Maker>(checking);
}

}  // namespace heddle
