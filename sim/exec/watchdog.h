// Decides when a launch has hung.
//
// Once no thread has exited for a while, the watchdog starts a watch: a short stretch in which all threads take turns
// and every loop pass is digested, with the values read in it. If each thread's digests keep repeating, nothing can
// ever change. Watches come at doubling intervals, so they cost a slow kernel a fixed small share of its time.
#pragma once
#include <algorithm>
#include <functional>

#include "exec/residents.h"

namespace heddle {

class Watchdog {
 public:
  enum class Phase : std::uint8_t {
    Normal,  // the scheduler decides
    Watch,
    Sprint,  // the oldest block runs in order, so that a long but finite kernel lets a thread exit
  };
  enum class Due : std::uint8_t { Nothing, WatchStarts, WatchEnds, Resumed, OutOfSteps };

  explicit Watchdog(std::uint64_t maxSteps) : maxSteps_(maxSteps) {}

  Phase phase() const { return phase_; }
  bool watching() const { return phase_ == Phase::Watch; }
  std::uint64_t nextCheck() const { return nextCheck_; }
  std::uint64_t longestStall() const { return longestStall_; }
  bool longStalled(std::uint64_t steps) const { return steps - lastExit_ >= kLongStall; }

  Due check(std::uint64_t steps, const Residents& residents);
  void startWatch(std::uint64_t steps, const Residents& residents);

  struct Verdict {
    Block* hungAlone = nullptr;  // it goes round in its own memory, so no other block can free it
    bool anyCycles = false;
    bool allCycle = false;  // some threads do, and no other gets anywhere
  };
  // At the end of a watch. `couldRun` is asked of the threads that had no turn in it.
  Verdict judge(const Residents& residents, const std::function<bool(const Thread&)>& couldRun);
  // Starts afresh, after a stall that something outside may have ended.
  void forgive(std::uint64_t steps);
  // Counts a step that took far longer than most, so that the limit on steps also bounds the time.
  void surcharge(std::uint64_t steps) { surcharge_ += steps; }

  void noteTurn(Thread& thread) const;
  void noteRead(Thread& thread, std::uint64_t value) const;
  static void notePass(Thread& thread, const Site& loop, std::uint64_t state);
  bool ranInWatch(const Thread& thread) const { return thread.cycle.watch == watches_; }
  static bool isCycling(const Thread& thread);

 private:
  static constexpr std::uint64_t kInterval = 1 << 19;
  static constexpr std::uint64_t kLongStall = 1 << 24;

  bool noteExits(std::uint64_t steps, std::uint64_t exits);

  std::uint64_t maxSteps_;
  Phase phase_ = Phase::Normal;
  std::uint64_t nextCheck_ = std::min(kInterval, maxSteps_);
  std::uint64_t exits_ = 0;
  std::uint64_t lastExit_ = 0;  // the step count when an exit was last noticed
  std::uint64_t surcharge_ = 0;
  std::uint64_t longestStall_ = 0;
  std::uint64_t patience_ = kInterval;  // the stall after which the next watch starts
  std::uint32_t watches_ = 0;
};

}  // namespace heddle
