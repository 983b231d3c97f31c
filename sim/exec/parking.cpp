#include "exec/parking.h"

#include <algorithm>
#include <cstring>

#include "base/digest.h"
#include "exec/launch.h"

namespace heddle {
namespace {

const unsigned char* wordOf(const unsigned char* bytes) { return bytes - addressOf(bytes) % 8; }

bool isParked(const Thread* thread) { return thread->state == ThreadState::Parked; }

}  // namespace

void Parking::notePolled(const unsigned char* bytes, std::uint32_t size, const unsigned char* value) {
  Polling& polling = Launch::running().polling;
  for (std::uint32_t done = 0; done < size; done += 8, ++polling.count) {
    if (polling.count >= Polling::kCapacity) continue;
    Polling::Read& read = polling.reads[polling.count];
    read = {bytes + done, 0, std::min(size - done, 8U)};
    std::memcpy(&read.value, value + done, read.size);
  }
}

void Parking::noteChange(const unsigned char* bytes, std::uint32_t size) {
  Thread* me = &Launch::running();
  me->changedMemory = true;
  if (!isShared(addressOf(bytes))) ++changes_;
  for (std::uint32_t done = 0; done < size && !pollers_.empty(); done += 8) wakePollers(bytes + done, me);
}

void Parking::wakePollers(const unsigned char* bytes, Thread* changer) {
  const auto entry = pollers_.extract(wordOf(bytes));
  if (!entry) return;
  for (Thread* poller : entry.mapped()) {
    if (!isParked(poller)) continue;
    if (launch_.stepwise() && changer != nullptr)
      launch_.tell(&Listener::waited, std::span{&poller, 1}, std::span{&changer, 1});
    launch_.wake(*poller);
  }
}

void Parking::endPass(const Site* site, std::uint64_t state) {
  Thread& me = Launch::running();
  Polling& polling = me.polling;
  const bool understood = polling.count <= Polling::kCapacity;
  std::uint64_t reads = site->position;
  for (unsigned i = 0; i < std::min(polling.count, Polling::kCapacity); ++i) {
    reads = mix(mix(reads, addressOf(polling.reads[i].bytes)), polling.reads[i].value);
  }
  // The compiler passes a state of 0 for a loop that carries nothing from one pass to the next.
  const bool sameState = (state == 0 || state == polling.lastState) && (site->flags & kHiddenState) == 0;
  const bool fruitless = !me.changedMemory && !polling.isStale() && !launch_.isWatched();
  polling.certain = sameState && understood && !polling.met;
  const bool parks = fruitless && (polling.certain || reads == polling.lastReads);
  polling.lastState = state;
  polling.lastReads = reads;

  if (parks) {
    if (!polling.certain)
      launch_.tell(&Listener::beyondScheduling, "a spin loop keeps state from one pass to the next");
    const std::uint64_t threads = launch_.residents().threadCount();
    for (unsigned i = 0; i < std::min(polling.count, Polling::kCapacity); ++i) {
      std::vector<Thread*>& pollers = pollers_[wordOf(polling.reads[i].bytes)];
      if (pollers.size() > 2 * threads) pollers.clear();
      pollers.push_back(&me);
    }
    if (parked_.size() > 4 * threads) wake(false, false);
    parked_.push_back(&me);
    launch_.surcharge(64);
    launch_.block(site, ThreadState::Parked);
  } else {
    launch_.endLoopPass(site, state);
  }
  polling.count = 0;
  polling.met = me.changedMemory = false;
}

bool Parking::holdsAny() const { return std::ranges::any_of(parked_, isParked); }

bool Parking::allWait() const {
  return holdsAny() && std::ranges::none_of(
                           parked_, [](const Thread* thread) { return isParked(thread) && thread->polling.isStale(); });
}

bool Parking::wake(bool uncertainToo, bool certainToo) {
  std::vector<Thread*> left;
  std::unordered_set<Thread*> seen;
  bool woke = false;
  for (Thread* thread : parked_) {
    if (!isParked(thread)) continue;
    if ((thread->polling.certain ? certainToo : uncertainToo) || thread->polling.isStale()) {
      launch_.wake(*thread);
      woke = true;
    } else if (seen.insert(thread).second) {
      left.push_back(thread);
    }
  }
  parked_.swap(left);
  return woke;
}

}  // namespace heddle
