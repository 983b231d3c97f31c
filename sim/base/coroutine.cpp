#include "base/coroutine.h"

#include <sys/mman.h>

#include "base/refusal.h"

namespace heddle {
namespace {

constexpr std::size_t kCoroutineStack = 8 << 20;
constexpr std::size_t kCoroutineGuard = 64 << 10;

// A context's first function takes no argument.
thread_local Coroutine* starting = nullptr;

}  // namespace

Coroutine::Coroutine()
    : stack_(static_cast<char*>(mmap(nullptr, kCoroutineStack, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0))) {
  if (stack_ == MAP_FAILED) refuse("there is no memory for another launch's stack");
  mprotect(stack_, kCoroutineGuard, PROT_NONE);
}

Coroutine::~Coroutine() { munmap(stack_, kCoroutineStack); }

void Coroutine::entry() {
  Coroutine& self = *starting;
  (*self.body_)();
  self.body_ = nullptr;
  abandonContext(self.caller_);
}

bool Coroutine::start(const std::function<void()>& body) {
  body_ = &body;
  starting = this;
  prepareContext(own_, stack_ + kCoroutineStack, kCoroutineStack - kCoroutineGuard, entry);
  return resume();
}

bool Coroutine::resume() {
  switchContext(caller_, own_);
  return body_ == nullptr;
}

void Coroutine::pause() { switchContext(own_, caller_); }

}  // namespace heddle
