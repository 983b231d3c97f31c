// How a child ended, and waiting for those that it has forked in turn.
#pragma once
#include <array>
#include <string>

#include "heddle/report.h"

namespace heddle {

// An exit status, or a signal's number negated.
using Ending = int;
Ending endingOf(int waitStatus);
std::string describeEnding(Ending ending);
Finding exitFinding(Ending ending);

inline constexpr const char* kLeftUnseen = "the program ended in a way that heddle could not see";

// A pipe that a child holds, and that its own forks inherit until they end or exec. Make it before the fork.
class Descendants {
 public:
  Descendants();
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;
  ~Descendants();

  // In the child.
  void join();
  // In the parent. False if a signal came first.
  bool await();
  bool haveEnded();

 private:
  std::array<int, 2> ends_{-1, -1};
};

}  // namespace heddle
