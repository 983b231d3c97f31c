#include "wide/shuffle.h"

#include <bit>
#include <deque>
#include <numeric>
#include <utility>

namespace heddle::wide {

Shuffle::Shuffle(std::uint64_t seed, std::uint32_t blocks, unsigned mostWorkers, bool startsInOrder)
    : random_(seed), blocks_(blocks), workers_(std::min({blocks, mostWorkers, 2 + random_.below(3)})) {
  enum Order : std::uint8_t { kRising, kFalling, kScattered, kOrders };
  const Order order = startsInOrder ? kRising : static_cast<Order>(random_.below(kOrders));
  if (order == kFalling) first_ = step_ = blocks - 1;
  if (order != kScattered) return;
  first_ = random_.below(blocks);
  for (step_ = 1 + random_.below(blocks); std::gcd(step_, blocks) != 1;) ++step_;
}

void Shuffle::run(const std::function<void(unsigned)>& task) {
  std::deque<Coroutine> coroutines(workers_);
  std::uint32_t fresh = (1U << workers_) - 1;
  unsigned worker = 0;
  const std::function<void()> body = [&] { task(worker); };
  for (std::uint32_t live = fresh; live != 0;) {
    worker = anyOf(live);
    running_ = &coroutines[worker];
    const bool isFresh = (std::exchange(fresh, fresh & ~(1U << worker)) >> worker & 1) != 0;
    if (isFresh ? running_->start(body) : running_->resume()) live &= ~(1U << worker);
  }
}

unsigned Shuffle::anyOf(std::uint32_t set) {
  for (std::uint32_t skipped = random_.below(std::popcount(set)); skipped != 0; --skipped) set &= set - 1;
  return std::countr_zero(set);
}

std::uint32_t Shuffle::firstOf(std::uint32_t lanes) {
  if (!happens(splitOdds_)) return lanes;
  const std::uint32_t one = 1U << anyOf(lanes);
  return random_.oneIn(2) ? one : one | (lanes & static_cast<std::uint32_t>(random_.next()));
}

}  // namespace heddle::wide
