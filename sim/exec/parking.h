// Threads that spin.
//
// A thread whose pass through a polling loop changed nothing is parked until something that it read changes. Parking
// only saves time: no verdict rests on it. When all threads are parked they wake for a watch, which gives the verdict.
#pragma once
#include <unordered_map>

#include "exec/block.h"

namespace heddle {

class Launch;

class Parking {
 public:
  explicit Parking(Launch& launch) : launch_(launch) {}

  // For the running thread.
  static void notePolled(const unsigned char* bytes, std::uint32_t size);
  // It is changing these bytes, and no other thread runs before it has.
  void noteChange(const unsigned char* bytes, std::uint32_t size);
  void endPass(const Site* site, std::uint64_t state);

  bool mayHoldAny() const { return !parked_.empty(); }
  bool holdsAny() const;
  // Wakes the threads whose memory has changed unnoticed, and others as asked. True if any woke.
  bool wake(bool uncertainToo, bool certainToo);

 private:
  Launch& launch_;
  std::vector<Thread*> parked_;                                             // may hold threads that have woken since
  std::unordered_map<const unsigned char*, std::vector<Thread*>> pollers_;  // by word
};

}  // namespace heddle
