// What the device needs from whoever runs the program: a schedule to follow, checkers, and a place for findings.
#pragma once
#include "base/fingerprint.h"
#include "base/gauge.h"
#include "base/patterns.h"
#include "check/checker.h"
#include "schedule/strategy.h"
#include "wide/experience.h"

namespace heddle {

// A call that has failed, and whose status the program has dropped.
struct Rejection {
  std::uint64_t place;
  const void* heededBy;  // the host thread whose last error tells of it; null if there is no such error
  Finding finding;
  std::uint64_t count = 1;
};

class Repeats;

struct RunContext {
  Machine machine;
  Log log;
  CheckOptions checks;
  Observations observations;
  Readings hostReadings;  // apart from those, because any thread of the host's may add to them
  std::unique_ptr<RunScheduler> scheduler;
  std::vector<std::unique_ptr<Checker>> checkers;
  bool acceptsByLine = false;  // a suppression names a file or a line
  bool keepsOutput = false;    // device printf goes to `output`
  bool showsEngines = false;
  bool skipsRepeats = false;
  bool isAtForkPoint = false;        // its next launch is where a search forks its runs from
  bool counts = false;               // wide code counts lines and branches
  std::optional<unsigned> jobs = 1;  // with none, as many as there are cores to spare
  std::vector<std::string> kernels;  // patterns for those to check; all, if there are none
  Gauge ownGauge;
  Gauge* gauge = &ownGauge;

  std::function<bool(const Finding&)> wouldAccept;
  std::function<void()> beforeLaunch;
  std::function<void()> afterWork;  // the device has run what the host waited for
  std::function<void()> onDeadEnd;  // a GPU's program would hang or crash here; if this returns, the host goes on

  wide::ByKernel<wide::Experience> experience;
  std::shared_ptr<Repeats> repeats;
  std::vector<Rejection> rejections;
  std::string output;
  bool stopped = false;   // by a hang or a fault
  bool sawStale = false;  // weak memory has let an access miss a store
  std::uint32_t launches = 0;
  std::uint64_t repeated = 0;  // launches and libraries' products that did not have to run
  std::uint64_t blocks = 0;
  std::uint64_t steps = 0;
  std::uint64_t wideSteps = 0;  // of those, which no scheduler has counted
  std::uint64_t longestStall = 0;

  bool isChecked(const Kernel& kernel) const {
    return kernels.empty() ||
           std::ranges::any_of(kernels, [&](const std::string& pattern) { return namesKernel(pattern, kernel.name); });
  }
  // For --coverage. A launch that did not run would count nothing.
  void countEveryLaunch() { counts = true, skipsRepeats = false; }
  // The host has been given these bytes.
  void noteResult(const void* bytes, std::size_t size) {
    if (checks.results) observations.results += Fingerprint().add(bytes, size).words[0];
  }
  void reachDeadEnd() {
    stopped = true;
    if (onDeadEnd) onDeadEnd();
  }
};

}  // namespace heddle
