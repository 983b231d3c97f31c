// The options of run, explore and shrink. They come from the command line or from HEDDLE_OPTIONS.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "heddle/search.h"
#include "report/formats.h"
#include "report/words.h"
#include "schedule/plan.h"

namespace heddle {

enum class Verb : std::uint8_t { Run, Explore, Shrink };

struct Options {
  Verb verb = Verb::Run;
  Plan plan;
  std::optional<std::uint64_t> seed;
  std::string replay;
  std::vector<std::string> suppressions;
  Outputs outputs;
  bool strict = false;
  bool advise = false;
  bool gdb = false;
  bool warpsGiven = false;

  std::optional<std::uint64_t> schedules;
  Strategy strategy = Strategy::Random;
  std::uint32_t depth = 3;
  std::optional<std::uint32_t> preemptions;
  unsigned jobs = 1;
  std::uint64_t shard = 0;  // counted from 0
  std::uint64_t shards = 1;
  bool failFast = false;
  double timeLimit = 0;
  bool maxStepsGiven = false;

  std::vector<std::string> programs;   // the words that are no options
  std::vector<std::string> arguments;  // those after "--"
  std::string help;                    // set if it was asked for
};

// Carries the verb and the options from the heddle command to the program, as shell words.
inline constexpr const char* kCommandVariable = "HEDDLE_COMMAND";
// Has the loader bind every library's symbols at the start, so that the runs of a search do not each bind them again.
inline constexpr const char* kBindingVariable = "LD_BIND_NOW";
inline constexpr std::string_view kBindingValue = "heddle";
inline constexpr const char* kOptionsVariable = "HEDDLE_OPTIONS";

// These throw BadInput. HEDDLE_OPTIONS is read first, so `words` override it.
Options parseOptions(Verb verb, const std::vector<std::string>& words);
Outputs parseMergeOptions(const std::vector<std::string>& words, std::vector<std::string>& files, bool& strict,
                          std::string& help);

}  // namespace heddle
