// One run: a request, the scheduler and checkers that carry it out, and what came of it.
#pragma once
#include "devices/device.h"
#include "schedule/path.h"
#include "schedule/script.h"

namespace heddle {

struct Request {
  Plan plan;
  PathRequest path;  // if it is searching, it takes the place of the plan's strategy
  bool record = false;
  std::optional<Kind> storyOf;
  CheckOptions checks;
  bool counts = false;  // lines and branches
  bool followsWriters = false;
  Inputs inputs;
};

struct RunResult {
  // From a test that has shrunk its own run, if this is one.
  void takeStoryOf(const RunResult& other) {
    if (!other.shrunk.empty())
      std::tie(story, shrunk, deviations) = std::tie(other.story, other.shrunk, other.deviations);
  }

  std::vector<Finding> findings;
  std::set<std::string> notices;
  std::vector<Suppression> suppressions;  // as a process other than the reporting one has used them
  std::string refusal;
  std::string unfinished;  // how it was cut off, if it was
  std::string output;
  int exit = 0;
  bool sawStale = false;
  bool interrupted = false;  // by whoever searches; the findings are those so far
  double seconds = 0;
  std::uint64_t steps = 0;
  std::uint64_t wideSteps = 0;  // of those
  std::uint64_t longestStall = 0;
  PathResult path;
  Deviations deviations;
  std::vector<std::string> story;
  std::string shrunk;            // if a test has shrunk its own run, and told this story
  std::vector<Finding> ofTests;  // what has failed them, in runs of their own
  std::vector<std::string> unlaunched;
  std::map<std::string, FileCounts> counts;
  std::uint64_t launches = 0;
  std::uint64_t repeated = 0;
  Observations observations;
  // These two are set by whoever has asked for the run.
  Inputs inputs;
  bool isExtra = false;  // it only shrinks an input, and is none of the search's schedules
};

class Story;
class Writers;

class Run : public RunContext {
 public:
  // Throws BadInput for a plan that no strategy can carry out.
  Run(const Request& request, Device& device);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() = default;

  // The device must have no work left.
  RunResult conclude();
  // Null unless it follows them.
  const Writers* writers() const { return writers_; }
  // Sees each finding when it is described, in the guilty thread.
  void observe(std::function<void(const Finding&, std::uint32_t index)> observer) {
    observers_.push_back(std::move(observer));
  }

 private:
  Device& device_;
  const Writers* writers_ = nullptr;
  PathRun* path_ = nullptr;
  const Deviations* deviations_ = nullptr;
  const Story* story_ = nullptr;
  std::vector<std::function<void(const Finding&, std::uint32_t)>> observers_;
};

// Runs requests, perhaps several at once, and gives the results in the order of the requests.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual unsigned capacity() const { return 1; }
  virtual void start(const Request& request) = 0;
  virtual RunResult finishOldest() = 0;
  virtual void abandonAll() {}
  // Forgets an interrupt, for one last run.
  virtual void resume() {}

  RunResult run(const Request& request) {
    start(request);
    return finishOldest();
  }
};

}  // namespace heddle
