// wgmma. Each warp works out its own 16 rows when its lanes have met, and the sums are in their registers at once.
//
// Until the wait, the operands in shared memory are being read, with the time of the warpgroup's channel, and the sums
// carry a mark that makes any use of them an error. One warp's wait covers all four, which meet at each product.
#pragma once
#include "abi/async_proxy.h"
#include "exec/wgmma_groups.h"
#include "math/tensor_core.h"
#include "math/wgmma.h"
#include "units/unit.h"

namespace heddle {

class Warpgroups : public Unit {
 public:
  struct Register {
    std::uint32_t bits;
    Origin origin;
  };

  static const UnitKind kKind;
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kUsesWarpgroups); }
  using Unit::Unit;

  void blockStarted(Block& block) override;
  void unsetDecides(const Site& site, Origin origin, Decision decision) override;

  // All for the running thread.
  Register& operand(unsigned index) { return own().registers[index]; }
  void fence() { own().isFenced = true; }
  void multiply(const Wgmma& product);
  // A variable gives A's registers to the next product; it gets another value; its loop begins another pass.
  void hold(Bits variable);
  void change(const Site& site, Bits variable) { own().change(site, variable); }
  void goRound() { own().goRound(); }
  void commit(const Site& site);
  void wait(std::uint32_t groupsLeft);

 private:
  struct Lane : WgmmaGroups {
    std::array<Register, kSparsityRegister + 1> registers{};
    const Site* latest = nullptr;
    std::uint64_t issued = 0;
  };
  struct Warpgroup {
    Channel channel;
    std::vector<Time> times;                // by group
    Wgmma latest{};                         // as its first warp gave it
    std::array<std::uint64_t, 4> worked{};  // how many products of each warp have been worked out
  };
  struct OfBlock {
    std::vector<Lane> lanes;
    std::vector<Warpgroup> warpgroups;
  };

  OfBlock& ownBlock() { return blocks_[Launch::running().block->seat]; }
  Lane& own() { return ownBlock().lanes[Launch::running().rank]; }
  Warpgroup& ownGroup() { return ownBlock().warpgroups[Launch::running().rank / kWarpgroupThreads]; }
  Time timeOfGroup(std::uint32_t group);
  void meet(const Site& site);
  void checkRegisters(const Wgmma& product);
  // Fills in an origin for each line.
  void fetch(const Wgmma& product, bool isB, std::span<Origin> origins);
  void workOut(const Wgmma& product, std::span<Lane> lanes);

  std::vector<OfBlock> blocks_;  // by seat
  std::vector<Wgmma::Piece> pieces_;
  WgmmaOperands operands_;
  WgmmaRegisters registers_{};
};

}  // namespace heddle
