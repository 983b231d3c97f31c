// What heddle found. These types mirror the JSON report, which docs/reports.md describes.
#pragma once
#include <array>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kinds.h"

namespace heddle {

#define HEDDLE_ENUMERATOR(enumerator, ...) enumerator,
enum class Kind : std::uint8_t { HEDDLE_KINDS(HEDDLE_ENUMERATOR) };
#undef HEDDLE_ENUMERATOR

enum class Severity : std::uint8_t { Error, Warning, Note };

// How much of the space of schedules a report speaks for.
enum class Coverage : std::uint8_t {
  Sampled,   // one schedule, or a sample of them
  Complete,  // every inequivalent schedule
  Bounded,   // all within a bound, or all that scheduling decides; the notices say which
  CutShort,  // the budget, the time limit, an interrupt or a first failure ended the search
};

std::string_view name(Kind kind);
std::string_view name(Severity severity);
std::string_view name(Coverage coverage);

// The input of one run of a search that varies it: each name, with its value.
using Inputs = std::vector<std::pair<std::string, std::string>>;

struct SourceLine {
  std::string file;       // as the compiler was given it
  std::string directory;  // where the compiler ran
  std::string function;
  unsigned line = 0;
  unsigned column = 0;
};

struct Location : SourceLine {
  std::string label;  // what happened here
  std::string value;
  std::optional<std::array<unsigned, 3>> thread;
  std::optional<std::array<unsigned, 3>> block;
  bool isOfProgram = false;         // the block is one of Triton's programs
  std::vector<SourceLine> callers;  // innermost first

  bool inLibrary = false;                 // no frame of this thread is the user's own
  std::uint32_t accepts = 0;              // a bit for each kind that a comment accepts here
  std::vector<std::uintptr_t> hostStack;  // return addresses, until they have been turned into lines
  std::uint32_t operation = 0;            // within a run: the launch, if it is not the finding's own
};

// The barriers that the warps of one block passed on the way to a finding.
struct Timeline {
  struct Wait {
    unsigned line = 0;  // 0 once the warp has exited
    unsigned lanes = 0;
    std::uint64_t place = 0;  // equal for the same barrier reached by the same calls
  };
  struct Release {
    std::uint64_t number = 0;  // releases that are missing in between were left out
    std::vector<std::vector<Wait>> warps;
  };
  struct Mark {
    unsigned warp = 0;
    std::uint64_t before = 0;  // the number of the next release
    unsigned line = 0;
    std::string label;
  };
  std::array<unsigned, 3> block{};
  unsigned warps = 0;
  std::vector<Release> releases;
  std::vector<Mark> marks;
  std::string kernel;
};

// The work of one stream, or one host thread, on the way to a finding. Oldest first.
struct StreamLane {
  std::string name;
  std::vector<Location> work;
  unsigned cited = 0;  // which of those took part
};

// One change that may end a finding.
struct Remedy {
  std::string change;  // a statement to add, if it ends in a semicolon
  Location place;
  bool after = false;  // that line's statement, and not before it
};

struct Finding {
  Kind kind = Kind::DataRace;
  Severity severity = Severity::Error;
  std::string message;
  std::string kernel;
  std::string variable;
  std::uint64_t count = 1;
  std::vector<Location> locations;  // where it happened
  std::vector<Location> related;    // where the memory came from, the last barrier, and the like
  std::vector<std::string> notes;
  std::string help;
  std::string replay;
  std::uint64_t firstRun = 0;  // the index of the schedule that `replay` names
  std::optional<Timeline> timeline;

  std::vector<std::uint32_t> causes;  // within a run: the indices of those that would explain it; any other index does

  std::string id;                   // equal for findings of one kind at the same lines
  std::string cause;                // the id of the finding that it stands under, if any
  bool isPair = false;              // the same change would end both; otherwise it may follow from that one
  bool isSought = false;            // a search has reached it, or a token was given for it
  std::vector<Remedy> remedies;     // the likeliest first
  std::vector<Timeline> timelines;  // of its other blocks
  std::vector<StreamLane> streams;
  std::string arguments;                  // that select the test which it failed
  std::vector<std::uint32_t> follows;     // within a run: the indices of those that it may follow from
  std::vector<std::string> fingerprints;  // by which a baseline knows its occurrences; sorted

  // Where inputs were varied.
  Inputs inputs;                              // the smallest that it was seen with, and that `replay` is for
  std::vector<std::string> programArguments;  // with those filled in
  std::vector<Inputs> failsAt;                // all that it was seen with, from the smallest
  std::vector<std::string> extent;            // the same in words, with the nearest at which it was not
};

struct Outcome {
  std::string output;
  int exit = 0;
  std::uint64_t count = 0;
  std::string replay;
  std::uint64_t firstRun = 0;
  Inputs inputs;
};

struct Suppression {
  std::string file;
  unsigned line = 0;
  std::string text;
  bool used = false;
};

// Which search a report is of, and which of its shards, so that merging can tell what is missing or repeated.
struct Share {
  std::string search;  // a digest of the program, its arguments and the options that choose schedules
  std::uint64_t of = 1;
  std::vector<std::uint64_t> shards;  // counted from 0
  bool exhausted = false;             // each has covered its whole part of an exhaustive search
};

// How often the device ran the lines of one file, and took each way of its branches.
struct FileCounts {
  std::map<unsigned, std::uint64_t> lines;
  std::map<std::array<unsigned, 3>, std::uint64_t> branches;  // by line, column and way
};

struct FileLines {
  std::string file;
  std::vector<unsigned> lines;  // in rising order
};

// Whole lines, to go before a line or in its place.
struct Edit {
  SourceLine place;
  std::string text;
  bool replaces = false;
};

struct Report {
  std::uint64_t schedules = 0;
  Coverage coverage = Coverage::Sampled;
  std::vector<Finding> findings;  // each cause is followed by those that stand under it
  std::vector<Finding> accepted;  // by a comment, a suppression or the baseline
  std::vector<Outcome> outcomes;
  std::vector<Suppression> suppressions;
  std::vector<std::string> notices;  // limits that this run met
  std::vector<std::string> story;    // from shrinking
  std::string shrunk;                // the token of the story's schedule
  unsigned preemptions = 0;          // in the story's schedule
  std::string refusal;               // why heddle could not finish, if it could not
  std::vector<Share> shares;
  std::string unfinished;  // how a run was cut off, if one was; it is also the refusal, unless a finding fails
  std::vector<std::string> unlaunched;       // the program's own kernels that no run launched
  std::map<std::string, FileCounts> counts;  // under --coverage
  std::uint64_t repeats = 0;                 // launches that repeated an earlier one, and were not run again
  std::vector<Edit> fix;                     // from heddle fix
  std::vector<Inputs> inputs;                // all that ran, from the smallest, where they were varied
  std::vector<FileLines> unreached;          // the device's lines that none of those reached

  bool complete() const { return coverage == Coverage::Complete; }
  // No error, and nothing refused.
  bool clean() const;
  // The most severe finding of this kind, or null.
  const Finding* find(Kind kind) const;
};

std::ostream& operator<<(std::ostream& out, Kind kind);
std::ostream& operator<<(std::ostream& out, const Finding& finding);
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace heddle
