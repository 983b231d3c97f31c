// Starts the session when libheddle is loaded. This file is linked last, so the library's other statics exist by then.
#include "abi/digest.h"
#include "explore/session.h"

namespace heddle {
namespace {

// glibc passes a constructor the program's arguments.
[[gnu::constructor]] void startSession(int count, char** arguments) {
  Session& session = Session::instance();
  std::uint64_t input = 0;
  for (int i = 1; i < count; ++i) {
    input = mixText(input, arguments[i]);
    session.presentation.arguments += (i == 1 ? " -- " : " ") + quoteWord(arguments[i]);
  }
  session.identity = {digestOfProgram(), static_cast<std::uint16_t>(input % kFirstTestInput)};
  session.presentation.program = quoteWord(count > 0 ? arguments[0] : "");
  session.start();
}

}  // namespace
}  // namespace heddle
