#include "base/script_stack.h"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

#include "base/addresses.h"

namespace heddle {
namespace {

constexpr std::uintptr_t kFirstLine = std::uintptr_t{1} << 63;

std::atomic<const Interpreter*> followed = nullptr;
std::atomic<const void*> interpretersObject = nullptr;
thread_local std::array<std::uintptr_t, Interpreter::kMostLines> latest;
thread_local std::size_t latestSize = 0;

// Reports are written during exit.
struct KnownLines {
  std::mutex mutex;
  std::deque<SourceLine> all;
};
KnownLines& knownLines() {
  static auto& only = *new KnownLines;
  return only;
}

const void* objectAt(const void* address) {
  Dl_info object{};
  return dladdr(address, &object) != 0 ? object.dli_fbase : nullptr;
}

}  // namespace

void followInterpreter(const Interpreter* interpreter) {
  if (interpreter != nullptr) interpretersObject = objectAt(reinterpret_cast<const void*>(interpreter->takeLock));
  followed = interpreter;
  latestSize = 0;
}

std::uintptr_t addScriptLine(SourceLine line) {
  const std::scoped_lock locked(knownLines().mutex);
  knownLines().all.push_back(std::move(line));
  return kFirstLine + knownLines().all.size() - 1;
}

const SourceLine* scriptLineAt(std::uintptr_t address) {
  const std::scoped_lock locked(knownLines().mutex);
  return address - kFirstLine < knownLines().all.size() ? &knownLines().all[address - kFirstLine] : nullptr;
}

bool isInInterpreter(std::uintptr_t address) {
  return interpretersObject != nullptr && objectAt(pointerTo(address)) == interpretersObject;
}

void noteScriptStack() {
  const Interpreter* interpreter = followed;
  if (interpreter == nullptr) return;
  const int state = interpreter->takeLock();
  // A tensor may be freed while an exception is on its way.
  std::array<void*, 3> error{};
  interpreter->takeError(error.data(), &error[1], &error[2]);
  const std::uintptr_t* lines = interpreter->findLines();
  for (latestSize = 0; lines != nullptr && latestSize < latest.size() && lines[latestSize] != 0; ++latestSize)
    latest[latestSize] = lines[latestSize];
  interpreter->restoreError(error[0], error[1], error[2]);
  interpreter->releaseLock(state);
}

std::span<const std::uintptr_t> scriptStack() { return std::span(latest).first(latestSize); }

}  // namespace heddle
