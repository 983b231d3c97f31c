// A process that has run the host's set-up, up to where a schedule first has a say, and makes a run from there for each
// request. It declines if the set-up has left anything that such runs would share, and not each have a copy of.
#pragma once
#include <set>

#include "process/children.h"
#include "process/journal.h"

namespace heddle {

// What the process has open, and has mapped for others to see.
struct Holdings {
  static Holdings now();

  std::set<int> files;
  unsigned sharedMappings = 0;
};

// The answer for a run that was given up. What it has written is void.
inline constexpr const char* kAskAgain = "again";
// It follows the Ending of a run that had a process of its own.
inline constexpr const char* kWasForked = " forked";

// It says an empty message when it is ready, and then answers each request with an Ending. Returns only in a run.
Request serveRuns(int socket, const Holdings& atStart);

// Stands in for a run's scheduler until one is needed. `arrive` must give the run its own.
std::unique_ptr<RunScheduler> makeStandIn(Run& run, std::function<void()> arrive);

}  // namespace heddle
