// Starts the session when libheddle is loaded. This file is linked last, so the library's other statics exist by then.
#include <dlfcn.h>

#include "process/session.h"

namespace heddle {
namespace {

void finishWith(int own) {
  if (const std::optional<int> status = session().finish(own & 255, true)) leave(*status);
}

// glibc passes a constructor the program's arguments.
[[gnu::constructor]] void startSession(int count, char** arguments) {
  // From here on the name means heddle's, even where a real driver is installed.
  dlopen(privateFile("libraries/libcuda.so.1").c_str(), RTLD_LAZY);
  session().start(count, arguments);
  on_exit([](int own, void*) { finishWith(own); }, nullptr);
  std::at_quick_exit([] { finishWith(0); });
}

}  // namespace
}  // namespace heddle
