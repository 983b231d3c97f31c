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
  explicit Engine(Crew& crew) : crew_(crew) {}

  // Has a spare core fault in the first page of each worker, which would take as long as a small launch does.
  void getReady(unsigned jobs);
  Outcome run(Job job, ByKernel<Experience>& experiences, unsigned jobs, Log& log);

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

  Crew& crew_;
  ByKernel<Record> records_;
  std::deque<Worker> workers_;
};

}  // namespace heddle::wide
