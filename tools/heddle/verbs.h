// The verbs that end in a report. Each returns the exit status, or throws BadInput.
#pragma once
#include "base/options.h"
#include "nvcc/flags.h"
#include "report/outputs.h"

namespace heddle {

// It reads the options of fix too. run, explore and shrink only start the program: libheddle, inside it, does the work.
int simulate(Verb verb, const Words& given);
int explainKind(const Words& words);
int merge(const Words& words);
// heddle fix, once its options have been read.
int mend(const Options& options, const Words& words, const ReportFiles& files);

// How to build the FILE.cu that the options name.
Build buildOf(const Options& options, const std::string& program);
// Tells the next program that is started what to do.
void announce(Verb verb, const std::string& given, const Words& words);

}  // namespace heddle
