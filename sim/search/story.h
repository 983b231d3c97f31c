// Tells a failing run in a few steps: who ran, to which line, and read or wrote which value.
//
// It follows only the memory that matters: where the run raced, or else where its threads met through atomics.
#pragma once
#include <unordered_map>
#include <unordered_set>

#include "check/checker.h"

namespace heddle {

class Story : public Checker {
 public:
  Story(const Allocations& allocations, Kind goal) : allocations_(allocations), goal_(goal) {}

  void watch(Launch& launch, Ordering& ordering) override;
  std::vector<std::string> tell() const;

 private:
  enum class What : std::uint8_t { Access, Preemption, Divergence };
  struct Step {
    What what;
    ThreadId who;
    Footprint access;
    std::string text;
    std::optional<Miss> miss;
    Time epoch = 0;  // of its block
  };

  class Scribe;

  std::unordered_set<Address> focus() const;
  std::string nameOf(const ThreadId& who, const std::vector<std::uint32_t>& ranks) const;
  // The step at which the run goes wrong, if a race is to blame, and what to say after it.
  std::optional<std::pair<std::size_t, std::string>> turningPoint(std::size_t end) const;
  std::vector<std::string> explainMiss(std::size_t step) const;
  std::string phrase(const Step& step, const std::vector<std::uint32_t>& ranks) const;

  const Allocations& allocations_;
  const Kind goal_;
  std::vector<Step> steps_;
  std::unordered_map<Address, std::string> names_;

  bool manyBlocks_ = false;
  bool overlapped_ = false;                       // launches have run side by side
  std::map<std::uint32_t, const char*> kernels_;  // by serial
  std::optional<std::size_t> firstRace_;
  std::string rival_;  // its earlier access
  std::optional<std::size_t> firstDivergence_;
  std::optional<std::size_t> climax_;
};

}  // namespace heddle
