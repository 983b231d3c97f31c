// The wide engine runs a warp as one, and only proves a launch clean. At the first doubt it puts back all that the
// launch has written, and the scalar engine runs it from the start. So every finding is the scalar engine's.
#pragma once
#include <functional>

#include "base/log.h"
#include "wide/code_cache.h"
#include "wide/experience.h"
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

  Outcome run(Job job, Experience& experience, unsigned jobs, Log& log);

 private:
  // It outlives a run, and changes no result.
  struct Record {
    std::optional<Code> code;
    Care care;
    bool takesTurns = false;  // its blocks mostly wait for each other's atomics
  };

  // Without a reason or steps, it is to start again.
  std::pair<std::optional<std::uint64_t>, std::optional<Reason>> attempt(const Job& job, Record& record,
                                                                         unsigned workers);

  std::function<void()> onThread_;
  ByKernel<Record> records_;
  std::deque<Worker> workers_;
  std::optional<Arena> arena_;
};

}  // namespace heddle::wide
