#include "base/refusal.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/text.h"

namespace heddle {

void printRefusal(std::string_view reason) { printToStderr(fmt::format("heddle: {}\n", printable(reason))); }

// libheddle has its own, which also writes the report.
[[gnu::weak]] void refuse(const std::string& reason) {
  printRefusal(reason);
  std::_Exit(kExitRefused);
}

}  // namespace heddle
