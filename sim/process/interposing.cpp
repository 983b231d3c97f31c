#include "process/interposing.h"

#include <dlfcn.h>

#include <set>

#include "base/refusal.h"

namespace heddle {
namespace {

constinit std::atomic<bool> watchesHostThreads = false;

// The baton guards it.
std::set<Address>& heldLocks() {
  static auto& held = *new std::set<Address>;
  return held;
}

}  // namespace

void* findReal(const char* name) {
  // Before glibc 2.36, dlsym gives the oldest of a function's versions.
  if (void* newer = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")) return newer;
  if (void* real = dlsym(RTLD_NEXT, name)) return real;
  // The linker leaves OpenMP's library out if libheddle has all that the program calls.
  void* library =
      dlopen(std::string_view(name).starts_with("__kmpc") ? "libomp.so.5" : "libgomp.so.1", RTLD_LAZY | RTLD_GLOBAL);
  void* real = library != nullptr ? dlsym(library, name) : nullptr;
  if (real == nullptr) refuse(std::string("no library has ") + name + "(), which the program calls");
  return real;
}

void watchHostThreads() { watchesHostThreads = true; }

bool isProgramsCall() { return watchesHostThreads && !hostThreadIsUnseen && !Baton::isHeld(); }

void Synchronising::lock(const char* waitsFor) const {
  take({waitsFor}, [&] { return heldLocks().insert(object_).second; });
}

bool Synchronising::tryLock() const {
  step();
  const bool taken = heldLocks().insert(object_).second;
  if (taken) acquire();
  return taken;
}

void Synchronising::unlock() const {
  step();
  heldLocks().erase(object_);
  release();
}

bool Gathering::arrive(const Synchronising& call, const char* waitsFor) {
  Agents& agents = call.agents;
  // Those that leave late must not learn of what the early ones do next.
  const Address object = addressOf(this) + phase % 2;
  agents.threads().releaseTo(object);
  const bool isLast = ++arrived == size;
  if (isLast) {
    arrived = 0;
    ++phase;
    agents.threads().acquireFrom(object);
    agents.followBlocked(object);
    agents.wake(object);
  }
  // The barrier may be gone by the time that a thread is woken.
  for (const HostAgent& me = agents.threads().current(); !isLast;) {
    if (agents.block({waitsFor, object}) && me.woken) break;
  }
  return isLast;
}

}  // namespace heddle
