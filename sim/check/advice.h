// Barriers that ordered nothing, and shared memory that no two threads shared.
//
// Each pair of conflicting accesses in a block needs one of the barriers between them. The advice keeps a set of source
// lines that meets every such need, so all the other barriers can go together.
#pragma once
#include <set>
#include <unordered_map>

#include "check/describe.h"
#include "check/log.h"

namespace heddle {

class Advice : public Listener {
 public:
  explicit Advice(const Atlas& atlas) : atlas_(atlas) {}

  bool wantsSteps() const override { return true; }
  void launchStarted(Grid& grid) override { grid_ = &grid; }
  void blockStarted(Block& block) override;
  void barrierReleased(Block& block) override;
  void accessed(const Thread& thread, const Access& access) override;

  // Call it once, after the last launch.
  void conclude(Log& log);

 private:
  using BarrierId = std::uint32_t;
  struct Barrier {
    const Frame* frame;
    std::string kernel;
    bool needed = false;
    std::uint64_t releases = 0;
  };
  // The latest access of some kind, and the latest by another thread. Epochs count from 1.
  struct Latest {
    std::array<std::uint32_t, 2> epoch{};
    std::array<std::uint32_t, 2> rank{};

    void note(std::uint32_t now, std::uint32_t by);
    std::uint32_t byOtherThan(std::uint32_t thread) const { return rank[0] != thread ? epoch[0] : epoch[1]; }
  };
  struct Byte {
    Latest reads;
    Latest writes;
    Latest commutes;
  };
  struct BlockHistory {
    std::vector<BarrierId> passed;
    std::unordered_map<Address, Byte> bytes;
    std::uint32_t lastNeed = 0;  // a need that starts at or before this epoch is met by meeting an earlier one
  };
  struct Sharing {
    const Variable* variable;
    std::string kernel;
    bool shared = false;
  };

  BarrierId idOf(const Site& site);

  const Atlas& atlas_;
  const Grid* grid_ = nullptr;
  std::vector<BlockHistory> blocks_;  // by slot
  std::vector<Barrier> barriers_;
  std::map<std::tuple<std::string, unsigned, unsigned>, BarrierId> ids_;
  std::set<std::set<BarrierId>> needs_;
  std::vector<Sharing> variables_;
};

}  // namespace heddle
