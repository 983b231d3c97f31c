// A kernel written against the executor's own interface, so that a test needs no compiler run.
#pragma once
#include <functional>

#include "exec/launch.h"

namespace heddle {

class Handmade {
 public:
  Handmade(std::uint32_t blocks, std::uint32_t threads, std::function<void(Launch&, Thread&)> body)
      : body_(std::move(body)) {
    spec = {&kKernel, {blocks, 1, 1}, {threads, 1, 1}};
    spec.parameters.resize(sizeof(Handmade*));
    *reinterpret_cast<Handmade**>(spec.parameters.data()) = this;
    spec.residency = 4;
    spec.stackSize = 256 << 10;
  }

  LaunchSpec spec;

 private:
  static void entry() {
    Launch::running().state = ThreadState::Ready;
    (*static_cast<Handmade* const*>(__heddle_running.parameters))->body_(*Launch::current(), Launch::running());
    Launch::current()->exitThread();
  }

  static constexpr Variable* kNoVariable = nullptr;
  static constexpr Kernel kKernel{"handmade", "handmade", entry, nullptr, &kNoVariable};
  std::function<void(Launch&, Thread&)> body_;
};

inline constexpr Frame kFrame{"handmade.cu", "", "handmade", nullptr, 1};
inline constexpr Site kSite{.frame = &kFrame, .position = 1, .action = Action::Other};

// A step before which the thread may be preempted.
inline void takeStep(Launch& launch) {
  Launch::step();
  launch.mayPreempt(&kSite);
}

}  // namespace heddle
