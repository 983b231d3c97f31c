// Runs as much of a launch as it can a warp at a time, and proves that much clean. It makes no finding: a block that it
// doubts is left to run a thread at a time, under the checkers. An attempt that has met a doubt is undone.
#pragma once
#include <functional>

#include "base/late_code.h"
#include "base/log.h"
#include "wide/divider.h"
#include "wide/pace.h"
#include "wide/worker.h"

namespace heddle::wide {

class Engine {
 public:
  struct Outcome {
    std::optional<std::uint64_t> steps;  // if it has run any blocks
    std::optional<Doubt> doubt;          // if it has not run them all
    Remainder remainder;
    std::uint64_t clock = 0;  // the latest that a thread has read
    std::vector<AcceptedRace> accepted;
    Prints prints;
    bool isRepeatable = true;
    bool isContended = false;  // as in a LaunchSpec
  };
  explicit Engine(ThreadPool& pool) : pool_(pool) {}

  // Has the jobs fault in the first page of each worker, which would take as long as a small launch does.
  void getReady(unsigned jobs);
  // Why the launch is not even to be tried, if it is not. It counts towards its kernel's heat.
  static std::optional<Doubt> refusalOf(const Job& job, Experience& experience);
  Outcome run(Job job, Experience& experience, const std::function<unsigned()>& jobs, Log& log);

 private:
  // It outlives a run, and changes no result.
  struct Record {
    std::map<WideVariant, LateCode> codes;
    Precautions precautions;
    Pace pace;
  };
  struct Result {
    Attempt::End end;
    std::optional<Doubt> doubt;
    std::optional<Division> division;
  };

  static WideEntry* entryFor(const Job& job, Record& record, Log& log);
  Outcome runBlocks(Job& job, Record& record, Needs& needs, unsigned workers, Log& log);
  // From the workers of an attempt that has been kept.
  Outcome gather(const Job& job);
  // Starts again for as long as it only needs more precautions.
  Result attempt(const Job& job, Record& record, unsigned workers, const Divider& divider);

  ThreadPool& pool_;
  ByKernel<Record> records_;
  std::deque<Worker> workers_;
  unsigned used_ = 0;                      // by the last attempt
  std::chrono::duration<double> spent_{};  // on the last launch, but for loading its code and learning precautions
};

}  // namespace heddle::wide
