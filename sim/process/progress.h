// The signs of life of a long run: a line that changes on a terminal, and one now and then in a log.
#pragma once
#include <string>

#include "base/gauge.h"

namespace heddle {

// Which kernel is running, and how many of its blocks have ended. It is empty between launches.
std::string whereItIs(const Gauge& gauge);

class ProgressLine {
 public:
  // `columns` is 0 unless it is for a terminal.
  ProgressLine(Gauge& gauge, unsigned columns) : gauge_(gauge), columns_(columns) {}

  // What to print, so many seconds into the run. It is mostly empty.
  std::string at(double seconds);

 private:
  struct Seen {
    std::uint64_t count = 0;
    double since = 0;
  };

  Gauge& gauge_;
  unsigned columns_;
  Seen launch_;
  Seen rest_;
  std::uint64_t doneAtFirst_ = 0;  // when the launch was first seen
  double nextLog_ = 10;
};

}  // namespace heddle
