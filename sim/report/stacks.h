// The calls that led to a finding's lines, folded where a template library has made them many.
//
// Nothing marks a library that comes in by -I. So the program's own code is taken to be that in the folder of the
// host's outermost frame, and below it.
#pragma once
#include "heddle/report.h"

namespace heddle {

class Stacks {
 public:
  explicit Stacks(const Finding& finding);

  struct Folded {
    const SourceLine* lead;               // the innermost of the program's own lines, or else the location
    std::vector<const SourceLine*> rest;  // the callers of the lead. Null stands for several
    std::size_t between = 0;              // how many calls lie between the lead and the location
  };
  Folded fold(const Location& location) const;
  // Whether any of its lines is the program's own.
  bool touchesProgram(const Location& location) const;

 private:
  bool isOwn(const SourceLine& line) const;

  std::string home_;  // empty if the stacks are short enough to show whole
};

// A frame's function, short enough for a line.
std::string frameName(const SourceLine& frame);

}  // namespace heddle
