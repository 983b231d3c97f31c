// A run's result as bytes, from a forked child to its parent. Both are one program, so the format needs no version.
#pragma once
#include "explore/run.h"

namespace heddle {

std::string pack(RunResult result);
RunResult unpack(std::string_view bytes);

}  // namespace heddle
