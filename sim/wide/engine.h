// The wide engine runs a warp as one, and only proves a launch clean. At the first doubt it puts back all that the
// launch has written, and the scalar engine runs it from the start. So every finding is the scalar engine's.
#pragma once
#include <functional>
#include <map>

#include "base/log.h"
#include "wide/code_cache.h"
#include "wide/worker.h"

namespace heddle::wide {

class Engine {
 public:
  struct Outcome {
    std::optional<std::uint64_t> steps;  // if it has run the launch
    const char* whyNot = "";
    std::vector<AcceptedRace> accepted;
  };
  // `onThread` is the first thing that each further thread calls.
  explicit Engine(std::function<void()> onThread) : onThread_(std::move(onThread)) {}

  Outcome run(Job job, unsigned jobs, Log& log);

 private:
  // Of one kernel, with one shape of block. Only `takesTurns` depends on the machine, and it changes no result.
  struct Record {
    std::uint64_t heat = 0;
    std::optional<Code> code;
    Care care;
    bool takesTurns = false;  // its blocks mostly wait for each other's atomics
    unsigned failures = 0;    // in a row
    unsigned toSkip = 0;
    Reason reason = Reason::Feature;
  };

  // Without a reason or steps, it is to start again.
  std::pair<std::optional<std::uint64_t>, std::optional<Reason>> attempt(const Job& job, Record& record,
                                                                         unsigned workers);

  std::function<void()> onThread_;
  std::map<std::pair<const Kernel*, Dim>, Record> records_;
  std::deque<Worker> workers_;
  std::optional<Arena> arena_;
};

}  // namespace heddle::wide
