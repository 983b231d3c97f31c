// What the driver tells the passes, which clang starts, through the environment.
#pragma once
#include <cstdlib>
#include <string>

#include "base/command.h"

namespace heddle::lower {

inline std::string moduleSymbol() {
  const char* symbol = std::getenv(kModuleVariable);
  return symbol != nullptr ? symbol : "__heddle_module";
}

}  // namespace heddle::lower
