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
  static void notePolled(const unsigned char* bytes, std::uint32_t size, const unsigned char* value);
  // It is changing these bytes, and no other thread runs before it has.
  void noteChange(const unsigned char* bytes, std::uint32_t size);
  void endPass(const Site* site, std::uint64_t state);

  // The word has been changed, by no thread if that is null.
  void wakePollers(const unsigned char* bytes, Thread* changer);
  // Some are parked, and nothing that they read has changed.
  bool allWait() const;
  bool mayHoldAny() const { return !parked_.empty(); }
  bool holdsAny() const;
  // How often a volatile store or an atomic has changed memory that others outside the launch could be waiting for.
  std::uint64_t changes() const { return changes_; }
  // Wakes the threads whose memory has changed unnoticed, and others as asked. True if any woke.
  bool wake(bool uncertainToo, bool certainToo);

 private:
  Launch& launch_;
  std::uint64_t changes_ = 0;
  std::vector<Thread*> parked_;                                             // may hold threads that have woken since
  std::unordered_map<const unsigned char*, std::vector<Thread*>> pollers_;  // by word
};

}  // namespace heddle
