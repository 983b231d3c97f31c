// A block has 16 barriers, each of which only counts warps. So it is for the program to see that those who come to one
// mean the same meeting. __syncthreads() is number 0.
#include <unordered_map>

#include "abi/hooks.h"
#include "check/checker.h"
#include "check/describe.h"
#include "exec/collectives.h"
#include "order/ordering.h"

namespace heddle {
namespace {

class NamedBarriers : public Listener {
 public:
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kOrdersAnything); }

  NamedBarriers(const Checking& checking, const Launch& launch, const Ordering& ordering)
      : log_(checking.log), launch_(launch), ordering_(ordering) {}

  void blockEnded(Block& block) override { blocks_.erase(&block); }

  void namedBarrierComing(Block& block, unsigned warp, std::uint32_t lanes) override {
    const Thread& first = block.lane(warp, std::countr_zero(lanes));
    const std::uint64_t number = first.meeting.value;
    if (number >= kTileBarrier || !hasValidOperands(Party{block, warp, lanes}, first)) return;
    Barrier& barrier = blocks_[&block][number];
    const Arrival own{first.site, first.stamp, warp, first.meeting.argument & ~kVote,
                      first.meeting.op == WarpOp::BarrierSync};
    requireOver(barrier.last, block, warp, number);
    for (const Arrival& other : barrier.current) {
      if (other.warp == warp)
        report(first, &other, fmt::format("a warp comes to barrier {} again, before the others have come", number),
               kReuseHelp);
    }
    if (const Arrival* other = barrier.current.empty() ? nullptr : &barrier.current.front();
        other != nullptr && other->form != own.form) {
      report(first, other,
             ((other->form ^ own.form) & kBarrierVotes) != 0
                 ? fmt::format("only some of the warps at barrier {} vote there", number)
                 : fmt::format("warps meet at barrier {} with counts of {} and {}", number, countIn(other->form),
                               countIn(own.form)),
             "all that meet at a barrier give it one count, and all vote or none does");
    }
    barrier.current.push_back(own);
  }

  void namedBarrierReleased(Block& block, std::uint32_t /*warps*/, std::uint64_t number) override {
    if (number >= kNamedBarriers) return;
    Barrier& barrier = blocks_[&block][number];
    barrier.last = std::exchange(barrier.current, {});
  }

  void barrierZeroComing(Block& block) override {
    const Barrier& barrier = blocks_[&block][0];
    for (unsigned warp = 0; warp < block.warps.size(); ++warp) {
      if (block.warps[warp].live != 0) requireOver(barrier.last, block, warp, 0);
    }
  }

 private:
  static constexpr std::uint64_t kVote = std::uint64_t{1} << 32;
  static constexpr const char* kReuseHelp =
      "a barrier counts any warp that comes: give each group of warps a number of its own, and leave 0 to "
      "__syncthreads()";

  struct Arrival {
    const Site* site;
    Stamp stamp;
    unsigned warp;
    std::uint64_t form;  // its count, and whether it votes
    bool waits;
  };

  struct Barrier {
    std::vector<Arrival> current;
    std::vector<Arrival> last;
  };

  static std::uint32_t countIn(std::uint64_t argument) { return static_cast<std::uint32_t>(argument); }

  bool hasValidOperands(const Party& party, const Thread& first) {
    const Meeting& meeting = first.meeting;
    const std::uint32_t count = countIn(meeting.argument);
    const auto misuse = [&](const std::string& message, const char* help) {
      return report(first, nullptr, message, help, Kind::ApiMisuse), false;
    };
    if (meeting.value >= kNamedBarriers)
      return misuse(fmt::format("there is no barrier {}", meeting.value),
                    "a block's barriers have the numbers from 0 to 15");
    if (count % kWarpSize != 0 || (count == 0 && meeting.op == WarpOp::BarrierArrive))
      return misuse(fmt::format("barrier {} is given a count of {}", meeting.value, count),
                    "the count is of the threads in whole warps, so a multiple of 32");
    if (party.where([&](const Meeting& other) {
          return other.value != meeting.value || countIn(other.argument) != count;
        }) == 0)
      return true;
    report(first, nullptr, "the lanes of a warp give different numbers or counts for a barrier",
           "a warp comes to a barrier as one");
    return false;
  }

  // Otherwise the warp could have been counted in place of one of those.
  void requireOver(const std::vector<Arrival>& last, Block& block, unsigned warp, std::uint64_t number) {
    if (std::ranges::any_of(last, [&](const Arrival& one) { return one.warp == warp && one.waits; })) return;
    const std::span lanes =
        std::span(block.threads).subspan(std::size_t{warp} * kWarpSize, std::popcount(block.lanesOf(warp)));
    const auto live = std::ranges::find_if(lanes, [](const Thread& lane) { return lane.state != ThreadState::Exited; });
    for (const Arrival& other : last) {
      if (live == lanes.end() ||
          std::ranges::any_of(lanes, [&](const Thread& lane) { return ordering_.comesAfter(other.stamp, lane); }))
        continue;
      return report(*live, &other,
                    fmt::format("a warp may come to barrier {} while other warps still meet there", number),
                    kReuseHelp);
    }
  }

  void report(const Thread& thread, const Arrival* other, const std::string& message, const char* help,
              Kind kind = Kind::BarrierDivergence) {
    const auto [one, two] = std::pair(addressOf(thread.site), addressOf(other != nullptr ? other->site : thread.site));
    const std::uint32_t index = log_.add({kind, Severity::Error, {std::min(one, two), std::max(one, two)}}, [&] {
      Finding finding{.message = message, .kernel = launch_.spec().kernel->name, .help = help};
      if (other != nullptr)
        finding.locations.push_back(locate(other->site->frame, fmt::format("warp {} comes here", other->warp)));
      finding.locations.push_back(locate(*thread.site, fmt::format("warp {} comes here", thread.warp()), thread));
      return finding;
    });
    log_.depend(index, sourcesOf(*thread.site, launch_));
    blameFrom(*thread.block, index);
  }

  Log& log_;
  const Launch& launch_;
  const Ordering& ordering_;
  std::unordered_map<const Block*, std::array<Barrier, kNamedBarriers>> blocks_;
};

constexpr CheckerKind kNamedBarrierChecks{"named barriers", Stage::Inspects, listenerWithOrder<NamedBarriers>};
HEDDLE_REGISTER_IN(checkerKinds, kNamedBarrierChecks);

}  // namespace
}  // namespace heddle
