// An nvcc command line, sorted by which step each part is for.
#pragma once
#include <map>
#include <optional>
#include <set>

#include "base/programs.h"

namespace heddle {

struct Build {
  enum class Goal : std::uint8_t {
    Program,
    SharedLibrary,
    Archive,
    Objects,
    Image,  // a module for the driver API
    DeviceLink,
    Preprocessed,
    Dependencies,
    Answer
  };

  Words words;  // as they were given
  Goal goal = Goal::Program;
  std::string answer;  // to a question such as --version
  Words inputs;
  std::string output;
  std::string outputDirectory;
  std::string imageSuffix;
  std::string language;  // from -x
  std::string standard = "c++17";
  std::string archiver = "ar";
  unsigned architecture = 0;
  std::set<unsigned> namedArchitectures;
  bool isPortable = false;  // each architecture that is named lacks what only sm_90a has
  bool isSpecific = false;  // sm_90a
  Words includes;           // the folders of -I
  Words preprocessor;       // for both passes
  Words dependencies;       // -MD and its kin
  Words host;
  Words linker;
  Words runArguments;
  bool relocatable = false;
  bool unfused = false;
  bool fastMath = false;
  std::optional<bool> flushToZero;
  bool debugDevice = false;
  bool verbose = false;
  bool dryRun = false;
  bool run = false;
  std::map<std::string, std::string> texts;  // to compile in place of these files
  std::string statements;                    // a file to list those of its one source in
  bool isQuiet = false;
};

// Throws BadInput.
Build parseNvccFlags(Words words);

}  // namespace heddle
