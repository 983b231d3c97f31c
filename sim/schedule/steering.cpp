#include "schedule/steering.h"

namespace heddle {
namespace {

constexpr std::uint64_t kVariations = 6;

const Site* nextSiteOf(const Launch& launch, const Thread& actor) {
  const std::uint32_t lanes = launch.nextLanes(actor);
  return lanes != 0 ? actor.block->lane(actor.warp(), std::countr_zero(lanes)).site : nullptr;
}

}  // namespace

Numbers Variation::added(Numbers numbers, std::uint64_t index) {
  // Two in three steer, and one in four starts its blocks from anywhere.
  constexpr std::array<std::uint64_t, 8> kOrders{0, 0, 1, 0, 0, 0, 2, 0};
  const std::uint64_t number = 2 * kOrders[index % kOrders.size()] + ((index + index / 12) % 3 != 0 ? 1 : 0);
  if (number != 0) numbers.push_back(number);
  return numbers;
}

std::optional<Variation> Variation::of(const Numbers& numbers, std::size_t plain) {
  if (numbers.size() == plain) return Variation{};
  if (numbers.size() != plain + 1 || numbers.back() >= kVariations) return std::nullopt;
  return Variation{numbers.back() % 2 != 0, static_cast<BlockOrder::Kind>(numbers.back() / 2)};
}

bool Steering::matters(const Launch& launch, const Thread& actor) const {
  const Site* site = nextSiteOf(launch, actor);
  return site != nullptr &&
         (site->action == Action::Atomic || (site->flags & kVolatile) != 0 || racing_.contains(site));
}

bool Steering::mattersMost(const Launch& launch, const Thread& actor) const {
  const Site* site = nextSiteOf(launch, actor);
  return anyLoadRaces_ ? racing_.contains(site) && site->action == Action::Read : matters(launch, actor);
}

}  // namespace heddle
