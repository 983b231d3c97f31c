// What the device needs from whoever runs the program: a schedule to follow, and a place for findings.
#pragma once
#include "check/log.h"
#include "schedule/plan.h"
#include "schedule/scheduler.h"

namespace heddle {

struct RunContext {
  Plan plan;
  Log log;
  Scheduler* scheduler = nullptr;
  std::vector<Listener*> listeners;
  bool acceptsByLine = false;       // a suppression names a file or a line
  std::function<void()> afterWork;  // the device has run what the host waited for
  std::function<void()> onDeadEnd;  // a GPU's program would hang or crash here; if this returns, the host goes on

  bool keepsOutput = false;  // device printf also goes to `output`

  std::string output;
  bool stopped = false;  // by a hang or a fault
  std::uint32_t launches = 0;
  std::uint64_t steps = 0;
  std::uint64_t longestStall = 0;
};

}  // namespace heddle
