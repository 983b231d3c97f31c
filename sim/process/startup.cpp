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
  // This finds the link to libheddle itself. From then on the name means it, even where a real driver is installed.
  dlopen("libcuda.so.1", RTLD_LAZY);
  session().start(count, arguments);
  on_exit([](int own, void*) { finishWith(own); }, nullptr);
  std::at_quick_exit([] { finishWith(0); });
}

}  // namespace
}  // namespace heddle
