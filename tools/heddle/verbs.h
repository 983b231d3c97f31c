// The verbs that end in a report. Each returns the exit status, or throws BadInput.
#pragma once
#include "base/options.h"
#include "base/programs.h"

namespace heddle {

// run, explore and shrink only start the program: libheddle, inside it, does the work.
int simulate(Verb verb, const Words& words);
int merge(const Words& words);

// The path by which to start a program, if heddle cc built it.
std::string requireOurs(const std::string& path);

}  // namespace heddle
