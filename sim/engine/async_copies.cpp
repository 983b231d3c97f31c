#include "engine/async_copies.h"

#include <cstring>

#include "abi/atomic_ops.h"

namespace heddle {

void AsyncCopies::blockEnded(Block& block) {
  threads_.erase(threads_.lower_bound(&block.threads.front()), threads_.upper_bound(&block.threads.back()));
  barriers_.erase(barriers_.lower_bound({block.sharedBase(), 0}),
                  barriers_.lower_bound({block.sharedBase() + windows().slotSize, 0}));
}

Access AsyncCopies::readOf(const Copy& copy) const {
  return {&sites_.derived(*copy.site, Action::Read, copy.size), &Launch::running(), copy.from, copy.valid};
}

Access AsyncCopies::writeOf(const Copy& copy) const {
  return {&sites_.derived(*copy.site, Action::Write, copy.size, kLanded), &Launch::running(), copy.to, copy.size};
}

void AsyncCopies::issue(const Site& site, Address to, Address from, std::uint32_t size, std::uint32_t valid) {
  Queue& queue = threads_[&Launch::running()];
  Copy copy{&site, &Launch::running(), to, from, size, valid, queue.groups};
  if (Access read = readOf(copy); valid != 0 && !launch_.loadStore().admit(read)) copy.valid = 0;
  Access write = writeOf(copy);
  write.pending = true;
  if (launch_.loadStore().admit(write)) queue.copies.push_back(copy);
}

void AsyncCopies::complete(const Copy& copy) {
  LoadStoreUnit& unit = launch_.loadStore();
  std::array<unsigned char, 16> bytes{};
  Access read = readOf(copy);
  if (copy.valid != 0 && unit.admit(read)) std::memcpy(bytes.data(), read.bytes, copy.valid);
  Access write = writeOf(copy);
  write.operands = bytes.data();
  write.written = read.read;
  if (!isLocal(copy.to))
    launch_.tellOfAccess(&Listener::landing, *write.site, *copy.issuer, unit.addressFor(copy.to), copy.size);
  if (unit.admit(write)) std::memcpy(write.bytes, bytes.data(), copy.size);
}

void AsyncCopies::wait(std::uint32_t groupsLeft) {
  Queue& queue = threads_[&Launch::running()];
  const auto rest =
      std::ranges::find_if(queue.copies, [&](const Copy& copy) { return copy.group + groupsLeft >= queue.groups; });
  for (auto copy = queue.copies.begin(); copy != rest; ++copy) complete(*copy);
  queue.copies.erase(queue.copies.begin(), rest);
}

void AsyncCopies::attach(Address barrierPointer) {
  const Address barrier = launch_.loadStore().addressFor(barrierPointer);
  if (!isShared(barrier)) return;
  std::uint64_t word = 0;
  std::memcpy(&word, bytesAt(barrier), sizeof word);
  std::ranges::copy(std::exchange(threads_[&Launch::running()].copies, {}),
                    std::back_inserter(barriers_[{barrier, word >> kBarrierPhaseShift}]));
}

// The first waiter writes the bytes, and releases them to the others through the barrier.
void AsyncCopies::land(Address barrier, std::uint32_t parity) {
  const auto entry = barriers_.extract({barrier, parity});
  if (!entry) return;
  for (const Copy& copy : entry.mapped()) complete(copy);
  ordering_.publish(Launch::running(), barrier, Order::Release, Scope::Block);
}

}  // namespace heddle
