// Memory that lasts for one attempt at a launch. Its first pages stay for the next, because faults cost more than
// checks.
#pragma once
#include <cstddef>
#include <new>

#include "base/addresses.h"

namespace heddle::wide {

class Arena {
 public:
  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // It holds whatever it held before.
  template <class T>
  T* take(std::size_t count) {
    T* taken = pointerTo<T>(next_);
    next_ += roundUp(count * sizeof(T), 64);
    if (next_ > addressOf(mapping_) + size_) overflow();
    return taken;
  }
  // No destructor will run.
  template <class T>
  T* make(std::size_t count = 1) {
    return new (take<T>(count)) T[count]();
  }
  void reset();
  Address begin() const { return begin_; }

 private:
  [[noreturn]] static void overflow();

  Address size_;
  void* mapping_;
  Address begin_;
  Address next_;
};

}  // namespace heddle::wide
