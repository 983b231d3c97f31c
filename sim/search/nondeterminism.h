// Where two schedules of one input give different results, and neither has an error: which two operations are to blame.
#pragma once
#include "search/tally.h"

namespace heddle {

class Nondeterminism {
 public:
  struct Result {
    Result(const RunResult& run, Plan plan, std::uint64_t index);

    Inputs inputs;
    Plan plan;
    std::uint64_t index;
    std::uint64_t output;   // a digest
    std::uint64_t results;  // likewise, of the bytes that the host has been given, if the run kept that
  };

  // True if the host has now been given other bytes than in an earlier run.
  bool note(const Result& result);
  // Makes both runs again, and adds the finding, if there is one.
  void explain(Runner& runner, Tally& tally, bool isError) const;

 private:
  std::map<Inputs, Result> first_;
  std::optional<std::array<Result, 2>> differing_;
};

}  // namespace heddle
