// One run: a request, the scheduler and listeners that carry it out, and what came of it.
#pragma once
#include "check/advice.h"
#include "check/timelines.h"
#include "explore/story.h"
#include "runtime/run_context.h"
#include "schedule/path.h"
#include "schedule/script.h"

namespace heddle {

struct Request {
  Plan plan;
  bool searching = false;  // a run of an exhaustive search, which takes these branches
  bool bounded = false;
  std::vector<Branch> branches;
  bool record = false;
  std::optional<Kind> storyOf;
  bool advise = false;
  bool timelines = false;
};

struct RunResult {
  std::vector<Finding> findings;
  std::set<std::string> notices;
  std::string refusal;
  std::string output;
  int exit = 0;
  std::uint64_t steps = 0;
  std::uint64_t longestStall = 0;
  PathResult path;
  Deviations deviations;
  std::vector<std::string> story;
};

class Run : public RunContext {
 public:
  Run(const Request& request, const Atlas& atlas);

  // Lets the listeners see the findings of the log, which may be a new one.
  void connect();
  // The device must have no work left.
  RunResult conclude();

  // Sees each finding when it is first made or suspected, in the guilty thread.
  std::function<void(const Finding&)> observer;

 private:
  std::unique_ptr<Scheduler> owned_;
  PathScheduler* path_ = nullptr;
  ScriptScheduler* script_ = nullptr;
  std::optional<Recorder> recorder_;
  std::optional<Advice> advice_;
  std::optional<Timelines> timelines_;
  std::optional<Story> story_;
};

// Runs requests, perhaps several at once, and gives the results in the order of the requests.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual unsigned capacity() const { return 1; }
  virtual void start(const Request& request) = 0;
  // Null once the search has been interrupted.
  virtual std::optional<RunResult> finishOldest() = 0;
  virtual void abandonAll() {}
  // Forgets an interrupt, for one last run.
  virtual void resume() {}

  std::optional<RunResult> run(const Request& request) {
    start(request);
    return finishOldest();
  }
};

}  // namespace heddle
