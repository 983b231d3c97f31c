// What the test library knows of the test that is running, and of its framework.
#pragma once
#include "heddle/heddle.h"
#include "process/drawn_sizes.h"
#include "search/search.h"

namespace heddle {

// The test that is running. The library's functions are free ones, so it cannot be passed to them.
struct RunningTest {
  std::string name;
  std::string arguments;
  Run* run = nullptr;  // while a body runs
  Report suspect;
  bool isForeign = false;     // its tokens name it alone
  bool keepsObjects = false;  // from one run to the next
  bool followsWriters = false;
  Domain domain;  // of its last search
  Inputs inputs;  // of the running body, or of a token that is being followed
  DrawnSizes sizes;
};
extern RunningTest test;

// These two are set before main().
std::function<void(const Report&)>& observerOfRuns();
extern std::uint64_t (*seedOfProperty)();

Identity testIdentity();
bool isStrict();
Tally newTally();
// The token that the program was given, if it is for this test.
const Token* tokenOfProgram();
// Shows the report to the framework, and gives it back.
Report observed(Report report);

}  // namespace heddle
