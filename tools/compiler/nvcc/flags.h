// An nvcc command line, sorted by which step each part is for.
#pragma once
#include "base/programs.h"

namespace heddle {

struct Build {
  enum class Goal : std::uint8_t {
    Program,
    SharedLibrary,
    Archive,
    Objects,
    DeviceLink,
    Preprocessed,
    Dependencies,
    Version
  };

  Goal goal = Goal::Program;
  Words inputs;
  std::string output;
  std::string language;  // from -x
  std::string standard = "c++17";
  unsigned architecture = 0;
  Words preprocessor;  // for both passes
  Words dependencies;  // -MD and its kin
  Words host;
  Words linker;
  bool relocatable = false;
  bool unfused = false;
  bool fastMath = false;
  bool debugDevice = false;
  bool verbose = false;
  bool run = false;
};

// Throws BadInput.
Build parseNvccFlags(Words words);

}  // namespace heddle
