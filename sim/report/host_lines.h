// Turns the host's return addresses into source lines, with libbacktrace.
#pragma once
#include "heddle/report.h"

namespace heddle {

void resolveHostLines(Finding& finding);

struct HostSymbol {
  std::string_view name;
  std::uintptr_t begin = 0;
  std::uintptr_t size = 0;
};
// Also one that its object does not export. It is empty if there is none.
HostSymbol hostSymbolAt(std::uintptr_t address);

}  // namespace heddle
