// A program that NVRTC has been given, and its compilation by heddle cc.
#pragma once
#include <map>

#include "base/programs.h"

namespace heddle::driver {

struct SourceProgram {
  struct Outcome {
    std::string image;  // empty if it does not compile
    std::string log;
  };
  // Throws BadInput if heddle cannot do its part.
  Outcome compile(const Words& options) const;

  std::string name;
  std::string source;
  std::map<std::string, std::string> headers;
  Words expressions;
};

}  // namespace heddle::driver
