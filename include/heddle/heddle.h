// Runs CUDA host code under schedules of your choosing, in this process. It needs no test framework.
//
// Each run starts from a fresh device: __device__ variables have their first values, and what the body allocates ends
// with it. Allocations from outside stay valid, and have the same contents at the start of each run of one search.
#pragma once
#include <functional>

#include "buffer.h"
#include "report.h"
#include "search.h"

namespace heddle {

using Body = std::function<void()>;

// Bad input, such as a damaged token, throws std::runtime_error. An exception from the body passes through.
Report run(const Schedule& schedule, const Body& body);
inline Report run(const Body& body) { return run(Schedule{}, body); }
Report explore(const Search& search, const Body& body);
// Reduces the schedule of a finding. The report has the story, and the new token in `shrunk`.
Report shrink(const std::string& token, const Body& body);

// Within a body: the result is wrong. It becomes an exit-status finding, which can be replayed and shrunk.
void fail(const std::string& message, const std::string& file = "", unsigned line = 0);
// The same for this element of a device's array. It cites the line and the thread that last wrote there, in a run that
// follows the writers, as those of heddle::compare do.
void failAt(const void* element, const std::string& message);

// Within the body of a search with `vary`: this run's value of a name.
std::int64_t varied(const std::string& name);
std::string variedWord(const std::string& name);

// For adapters to test frameworks.
namespace adapter {

// From here on, a hang or a crash on the device does not end the process, and findings wait for `endTest`.
void install();
// Ties tokens to this test. `rerunArguments` select it on the program's command line.
void beginTest(const std::string& name, const std::string& rerunArguments);
// What was found outside run() and explore() since the last call. The device is sound again afterwards.
Report endTest();
// Whether the finding fails a test; under --strict, warnings do.
bool isFailure(const Finding& finding);
// Like explore(), unless the program was given a token for this test, which it then replays.
Report exploreOrReplay(const Search& search, const Body& body);
std::string describe(const Finding& finding);
// A finding without a cause, with those of the report that stand under it.
std::string describe(const Finding& finding, const Report& report);
// The report has failed this test, and goes into the program's own.
void record(const Report& report);
// It sees the report of each call of run() and explore(), even one that an exception leaves.
void observe(std::function<void(const Report&)> observer);
// Tokens will hold the seed that `current` gives while a property runs. Returns that of the program's token, or 0.
std::uint64_t shareSeeds(std::uint64_t (*current)());
// The test may fail for a reason of its own. If it does, `recordSuspect` records the last report that was given here.
void suspect(const Report& report);
void recordSuspect();

// Whether the runs from here on keep who has written each element. That makes them slower.
void followWriters(bool follows);

// A size that a property draws. Those from one place in its code are steered by the runs that have used them.
struct Size {
  std::uint64_t place;
  std::int64_t least;
  std::int64_t most;
};
// It gives the same again for the same draw.
std::int64_t drawSize(const Size& size, std::uint64_t draw);
// What to try in place of a value that fails, each with the stride that leads to it, or 0.
std::vector<std::pair<std::int64_t, std::uint64_t>> smallerSizes(const Size& size, std::int64_t value,
                                                                 std::uint64_t lastStride);

}  // namespace adapter
}  // namespace heddle
