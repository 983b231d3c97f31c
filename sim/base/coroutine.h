// A function that runs on a stack of its own, and can pause.
#pragma once
#include <functional>

#include "base/context.h"

namespace heddle {

// One may be used again once its function has returned. That function must not throw.
class Coroutine {
 public:
  Coroutine();
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;
  ~Coroutine();

  // These return when it pauses or ends, and say whether it has ended.
  bool start(const std::function<void()>& body);
  bool resume();
  // From within.
  void pause();

 private:
  static void entry();

  char* stack_;
  Context own_{};
  Context caller_{};
  const std::function<void()>* body_ = nullptr;  // null once it has returned
};

}  // namespace heddle
