// Decides, from the doubts that a launch's attempts have met, how the next is made and which blocks it leaves out.
//
// Under a seed, wide code varies the order of atomics, and nothing else. Where more could matter, a few neighbouring
// blocks are left to threads as a sample, and the schedule varies all that those do: a mistake in a kernel is mostly
// in each of its blocks. For the others, a search has schedules that keep to threads.
#pragma once
#include "wide/experience.h"
#include "wide/job.h"

namespace heddle::wide {

class Divider {
 public:
  Divider(Job& job, Needs& needs);

  // Readies the job for its next attempt. False if there is to be none.
  bool prepare();
  const std::optional<Division>& division() const { return division_; }
  // From an attempt that has been undone. It has `failed` unless it has only found blocks to leave. False if another
  // would do no better.
  bool learn(const Doubt& doubt, bool failed, std::optional<Division> found);
  // A divided attempt runs one block at a time. If it is clean, it must show why one with blocks side by side was not.
  std::optional<Doubt> unexplained(const Division& kept, bool hasReleased) const;
  std::optional<Doubt> firstDoubt() const { return first_ ? first_ : needs_.sample; }
  bool isContended() const { return job_.isSampled || ofInterleaving_; }

 private:
  bool mayDivide() const;
  std::uint32_t groupsInSample() const;
  bool findsNeed(const Doubt& doubt);
  bool findsRecurrence(const Division& found);
  void divideAnew(std::optional<Division> division);

  Job& job_;
  Needs& needs_;
  std::optional<Division> division_;
  std::optional<Doubt> first_;
  std::optional<Doubt> ofInterleaving_;
  unsigned divisions_ = 0;
  bool hasCountedRaces_ = false;
};

}  // namespace heddle::wide
