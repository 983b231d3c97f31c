#include "runtime/async_copies.h"

#include <cstring>

#include "abi/atomic_ops.h"
#include "runtime/device.h"

namespace heddle {

void AsyncCopies::launchEnded(Grid&) {
  threads_.clear();
  barriers_.clear();
}

void AsyncCopies::blockEnded(Block& block) {
  threads_.erase(threads_.lower_bound(&block.threads.front()), threads_.upper_bound(&block.threads.back()));
  barriers_.erase(barriers_.lower_bound({block.sharedBase(), 0}),
                  barriers_.lower_bound({block.sharedBase() + kSharedStride, 0}));
}

void AsyncCopies::issue(const Site& site, Address to, Address from, std::uint32_t size, std::uint32_t valid) {
  std::uint32_t unset = 0;
  if (valid != 0 &&
      device_.access(device_.sites.derived(site, Action::Read, size), from, valid, nullptr, unset) == nullptr)
    valid = 0;
  unset = 0;
  if (device_.access(device_.sites.derived(site, Action::Write, size), to, size, nullptr, unset, true) == nullptr)
    return;
  Queue& queue = threads_[&Grid::running()];
  queue.copies.push_back({&site, &Grid::running(), to, from, size, valid, queue.groups});
}

void AsyncCopies::commit() { ++threads_[&Grid::running()].groups; }

void AsyncCopies::complete(const Copy& copy) {
  std::array<unsigned char, 16> bytes{};
  std::uint32_t unset = 0;
  const unsigned char* from = copy.valid != 0
                                  ? device_.access(device_.sites.derived(*copy.site, Action::Read, copy.size),
                                                   copy.from, copy.valid, nullptr, unset)
                                  : nullptr;
  if (from != nullptr) std::memcpy(bytes.data(), from, copy.valid);
  const Site& write = device_.sites.derived(*copy.site, Action::Write, copy.size);
  device_.races.withdrawPending(write, *copy.issuer, copy.to, copy.size);
  if (unsigned char* to = device_.access(write, copy.to, copy.size, bytes.data(), unset))
    std::memcpy(to, bytes.data(), copy.size);
}

void AsyncCopies::wait(std::uint32_t groupsLeft) {
  Queue& queue = threads_[&Grid::running()];
  const auto rest =
      std::ranges::find_if(queue.copies, [&](const Copy& copy) { return copy.group + groupsLeft >= queue.groups; });
  for (auto copy = queue.copies.begin(); copy != rest; ++copy) complete(*copy);
  queue.copies.erase(queue.copies.begin(), rest);
}

void AsyncCopies::attach(Address barrier) {
  if (!isShared(barrier)) return;
  std::uint64_t word = 0;
  std::memcpy(&word, bytesAt(barrier), sizeof word);
  std::ranges::copy(std::exchange(threads_[&Grid::running()].copies, {}),
                    std::back_inserter(barriers_[{barrier, word >> kBarrierPhaseShift}]));
}

// The first waiter writes the bytes, and releases them to the others through the barrier.
void AsyncCopies::land(Address barrier, std::uint32_t parity) {
  const auto entry = barriers_.extract({barrier, parity});
  if (!entry) return;
  for (const Copy& copy : entry.mapped()) complete(copy);
  device_.ordering.publish(Grid::running(), barrier, Order::Release, Scope::Block, true);
}

}  // namespace heddle
