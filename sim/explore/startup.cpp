// Starts the session when libheddle is loaded. This file is linked last, so the library's other statics exist by then.
#include <dlfcn.h>

#include "abi/digest.h"
#include "explore/session.h"

namespace heddle {
namespace {

// glibc passes a constructor the program's arguments.
[[gnu::constructor]] void startSession(int count, char** arguments) {
  // This finds the link to libheddle itself. From then on the name means it, even where a real driver is installed.
  dlopen("libcuda.so.1", RTLD_LAZY);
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
