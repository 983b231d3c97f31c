// Adds the results of runs up into a report.
#pragma once
#include "report/merge.h"
#include "report/suppressions.h"
#include "search/run.h"
#include "search/token.h"

namespace heddle {

class Tally {
 public:
  Tally(Identity identity, Suppressions& suppressions, bool strict)
      : identity_(identity), suppressions_(suppressions), strict_(strict) {}

  // Turns host stacks into lines, drops what a reported race explains, and sets the accepted findings aside. Returns
  // those.
  std::vector<Finding> sift(std::vector<Finding>& findings) const;
  // `plan` replays the run. True if the run failed.
  bool add(RunResult result, const Plan& plan, std::uint64_t index, bool withOutcome);
  // What that run has found, as `shownAs` names it.
  const std::set<std::string>& latest() const { return latest_; }
  std::string token(const Plan& plan, std::optional<Kind> goal, const Inputs& inputs) const {
    return encode({plan, inputs.empty() ? identity_ : identityWith(inputs), goal});
  }

  Report& soFar() { return merger_.report; }
  Report finish();

  std::optional<Kind> sought;  // the kind that a token was given for
  // For a search over inputs.
  std::function<Identity(const Inputs&)> identityWith;
  std::vector<std::string> arguments;

 private:
  Identity identity_;
  Suppressions& suppressions_;
  bool strict_;
  Merger merger_;
  std::set<std::string> latest_;
};

}  // namespace heddle
