#include "units/async_copies.h"

#include <cstring>

#include "abi/atomic_ops.h"

namespace heddle {

void AsyncCopies::blockEnded(Block& block) {
  threads_.erase(threads_.lower_bound(&block.threads.front()), threads_.upper_bound(&block.threads.back()));
  barriers_.erase(barriers_.lower_bound({block.sharedBase(), 0}),
                  barriers_.lower_bound({block.sharedBase() + windows().slotSize, 0}));
}

Access AsyncCopies::readOf(const Copy& copy) const {
  return {&sites_.derived(*copy.site, Action::Read, copy.size, kGlobalOnly), &Launch::running(), copy.from, copy.valid};
}

Access AsyncCopies::writeOf(const Copy& copy) const {
  return {&sites_.derived(*copy.site, Action::Write, copy.size, kLanded), &Launch::running(), copy.to, copy.size};
}

void AsyncCopies::issue(const Site& site, Address to, Address from, std::uint32_t size, std::uint32_t valid) {
  Queue& queue = threads_[&Launch::running()];
  Copy copy{&site, &Launch::running(), to, from, size, valid, queue.groups};
  Access read = readOf(copy);
  if (valid != 0 && !launch_.loadStore().admit(read)) copy.valid = 0;
  std::copy_n(read.bytes, copy.valid, copy.asIssued.begin());
  Access write = writeOf(copy);
  write.pending = true;
  if (launch_.loadStore().admit(write)) queue.copies.push_back(copy);
}

void AsyncCopies::complete(const Copy& copy) {
  LoadStoreUnit& unit = launch_.loadStore();
  std::array<unsigned char, 16> bytes{};
  Access read = readOf(copy);
  if (copy.valid != 0 && unit.admit(read)) std::memcpy(bytes.data(), read.bytes, copy.valid);
  // The race check knows only of a read when the copy is issued, and another when it lands.
  if (bytes != copy.asIssued && read.bytes != nullptr) tell(misuse::ChangedSource{*read.site});
  Access write = writeOf(copy);
  write.operands = bytes.data();
  write.written = read.read;
  if (!isLocal(copy.to))
    launch_.tellOfAccess(&Listener::landing, *write.site, *copy.issuer, unit.addressFor(copy.to), copy.size);
  if (unit.admit(write)) std::memcpy(write.bytes, bytes.data(), copy.size);
}

void AsyncCopies::finish(std::span<const Copy> copies) {
  Thread& thread = Launch::running();
  std::shared_ptr<Knowledge> own;
  const Knowledge* learnt = nullptr;
  for (const Copy& copy : copies) {
    if (!copy.hasLanded()) {
      complete(copy);
      if (copy.landing) *copy.landing = own ? own : own = std::make_shared<Knowledge>();
    } else if (std::exchange(learnt, copy.landing->get()) != copy.landing->get()) {
      ordering_.learn(thread, *learnt);
    }
  }
  if (own) *own = ordering_.snapshot(thread);
}

void AsyncCopies::wait(std::uint32_t groupsLeft) {
  Queue& queue = threads_[&Launch::running()];
  const auto rest =
      std::ranges::find_if(queue.copies, [&](const Copy& copy) { return copy.group + groupsLeft >= queue.groups; });
  finish({queue.copies.begin(), rest});
  queue.copies.erase(queue.copies.begin(), rest);
}

void AsyncCopies::attach(Address barrier) {
  // A thread that only ever waits at mbarriers would keep them all.
  constexpr std::ptrdiff_t kMostLanded = 64;
  std::uint64_t word = 0;
  std::memcpy(&word, bytesAt(barrier), sizeof word);
  std::vector<Copy>& own = threads_[&Launch::running()].copies;
  const auto landed = std::ranges::find_if_not(own, &Copy::hasLanded) - own.begin();
  if (landed > 2 * kMostLanded) own.erase(own.begin(), own.begin() + landed - kMostLanded);
  std::vector<Copy>& tracked = barriers_[{barrier, word >> kBarrierPhaseShift}];
  for (Copy& copy : own) {
    if (!copy.landing) copy.landing = std::make_shared<std::shared_ptr<const Knowledge>>();
    if (!copy.hasLanded()) tracked.push_back(copy);
  }
}

// The first waiter writes the bytes, and releases them to the others through the barrier.
void AsyncCopies::land(Address barrier, std::uint32_t parity) {
  const auto entry = barriers_.extract({barrier, parity});
  if (!entry) return;
  finish(entry.mapped());
  ordering_.publish(Launch::running(), barrier, Order::Release, Scope::Block);
}

constexpr UnitKind AsyncCopies::kKind{"cp.async", attachIfNeeded<AsyncCopies>};
constexpr const UnitKind& kAsyncCopies = AsyncCopies::kKind;
HEDDLE_REGISTER_IN(unitKinds, kAsyncCopies);

}  // namespace heddle
