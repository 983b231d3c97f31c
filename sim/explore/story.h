// Tells a failing run in a few steps: who ran, to which line, and read or wrote which value.
//
// It follows only the memory that matters: where the run raced, or else where its threads met through atomics.
#pragma once
#include <unordered_map>
#include <unordered_set>

#include "check/describe.h"

namespace heddle {

class Story : public Listener {
 public:
  Story(const Atlas& atlas, Kind goal) : atlas_(atlas), goal_(goal) {}

  bool wantsSteps() const override { return true; }
  void launchStarted(Grid& grid) override { grid_ = &grid; }
  void launchEnded(Grid&) override { grid_ = nullptr; }
  void accessed(const Thread& thread, const Access& access) override;
  void stopped(const Thread& actor) override;
  void resumed(const Thread& actor, bool preemptsTheLast) override;
  void barrierDiverged(Block& block) override;
  void found(const Finding& finding);

  std::vector<std::string> tell() const;

 private:
  enum class What : std::uint8_t { Access, Preemption, Divergence };
  struct Step {
    What what;
    ThreadId who;
    Access access;
    std::string text;
  };

  std::unordered_set<Address> focus() const;
  std::string phrase(const Step& step, const std::vector<std::uint32_t>& ranks) const;

  const Atlas& atlas_;
  const Kind goal_;
  const Grid* grid_ = nullptr;
  std::vector<Step> steps_;
  std::unordered_map<Address, std::string> names_;
  Step last_{};
  bool manyBlocks_ = false;
  std::optional<std::size_t> firstRace_;
  std::optional<std::size_t> firstDivergence_;
  std::optional<std::size_t> climax_;
};

}  // namespace heddle
