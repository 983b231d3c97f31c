// The usual case of each hook. This file becomes bitcode, which the compiler inlines into kernels after instrumenting
// them. Sizes and flags arrive as constants, so each copy shrinks to the one case it needs.
#include "abi/atomic_ops.h"
#include "abi/hooks.h"

using namespace heddle;

namespace {

// Kernels keep their registers across the rare calls.
#define HEDDLE_RARE [[gnu::noinline, gnu::cold, clang::preserve_most]]

HEDDLE_RARE void* slowRead(const Site* site, Address address) { return heddle_read(site, address); }
HEDDLE_RARE void* slowWrite(const Site* site, Address address, std::uint64_t low, std::uint64_t high,
                            std::uint64_t unsetLow, std::uint64_t unsetHigh) {
  return heddle_write(site, address, low, high, unsetLow, unsetHigh);
}
HEDDLE_RARE void slowLoop(const Site* site, std::uint64_t state) { heddle_loop(site, state); }

// `offset` and `limit` bound an access that is known to be to shared memory. A size of 0 needs the full check.
struct Target {
  Address address;
  unsigned size;
  std::uint64_t offset;
  std::uint64_t limit;
  bool shared;
  std::uint8_t flags;  // the site's

  [[gnu::always_inline]] bool admits(std::uint64_t alignment) const {
    if (--heddle_running.budget < 0 || size == 0 || ((flags & kVolatile) != 0 && !heddle_running.plainAtomics))
      return false;
    if (shared) return offset < limit && (address & (alignment - 1)) == 0;
    return (address & (kWindowMask | (alignment - 1))) == kDeviceWindow;
  }
  // Whether the check passes for each cell: those of the words, or of the bytes of a split word.
  template <class Check>
  [[gnu::always_inline]] bool all(Check check) const {
    if (size >= 4) {
      Cell* words = pointerTo<Cell>((address | kWindowSize) * kShadowScale);
      return check(words[0]) && (size < 8 || check(words[1])) && (size < 16 || (check(words[2]) && check(words[3])));
    }
    const Cell& word = *cellAt(address);
    if (word.first != kSplit) return false;
    Cell* bytes = pointerTo<Cell>(word.second) + address % 4;
    return check(bytes[0]) && (size < 2 || check(bytes[1]));
  }
  [[gnu::always_inline]] Floor floor() const {
    return shared ? heddle_running.sharedFloor : heddle_running.deviceFloor;
  }

  [[gnu::always_inline]] bool witness(Stamp mine) const {
    const Stamp& role = (flags & kSealed) != 0 ? heddle_running.block->sealedPairRole : heddle_running.pairRole;
    return all([&](Cell& cell) __attribute__((always_inline)) {
      return tryWitness(cell, mine, floor(), role) ||
             (!shared && coveredForLaunch(cell, heddle_running.launchStart | (mine & kAtomic)));
    });
  }
  [[gnu::always_inline]] bool write(Stamp mine) const {
    return all([&](Cell& cell) __attribute__((always_inline)) { return tryWrite(cell, mine, floor()); });
  }
};

[[gnu::always_inline]] inline Stamp stampOf(const Site* site) { return heddle_running.stamp | site->id; }

}  // namespace

extern "C" {

void* __heddle_fast_read(const Site* site, Address address, unsigned size, unsigned alignment, bool shared,
                         std::uint64_t offset, std::uint64_t limit, std::uint8_t flags, std::uint64_t* unset) {
  const Target target{address, size, offset, limit, shared, flags};
  if (target.admits(alignment) && target.witness(stampOf(site))) [[likely]] {
    unset[0] = unset[1] = 0;
    return bytesAt(address);
  }
  void* bytes = slowRead(site, address);
  unset[0] = heddle_running.unset[0];
  unset[1] = heddle_running.unset[1];
  return bytes;
}

void* __heddle_fast_write(const Site* site, Address address, unsigned size, unsigned alignment, bool shared,
                          std::uint64_t offset, std::uint64_t limit, std::uint8_t flags, std::uint64_t low,
                          std::uint64_t high, std::uint64_t unsetLow, std::uint64_t unsetHigh) {
  const Target target{address, size, offset, limit, shared, flags};
  if (target.admits(alignment) && (unsetLow | unsetHigh) == 0 && target.write(stampOf(site))) [[likely]] {
    return bytesAt(address);
  }
  return slowWrite(site, address, low, high, unsetLow, unsetHigh);
}

std::uint64_t __heddle_fast_atomic(const Site* site, Address address, unsigned size, unsigned alignment, bool shared,
                                   std::uint64_t offset, std::uint64_t limit, std::uint8_t flags, AtomicOp op,
                                   Type type, bool observes, std::uint64_t operand, std::uint64_t second) {
  const Target target{address, size, offset, limit, shared, flags};
  if (!target.admits(alignment) || !heddle_running.plainAtomics || !target.witness(stampOf(site) | kAtomic))
      [[unlikely]] {
    return heddle_atomic(site, address, operand, second);
  }
  const auto update = [&]<class Word>(Word* word) {
    const std::uint64_t old = *word;
    *word = static_cast<Word>(applyBasicAtomic(op, type, old, operand, second));
    if (observes) heddle_running.thread->observation = {address, *word, heddle_running.stamp};
    return old;
  };
  return size == 4 ? update(pointerTo<std::uint32_t>(address | kWindowSize))
                   : update(pointerTo<std::uint64_t>(address | kWindowSize));
}

bool __heddle_fast_step() { return --heddle_running.budget < 0; }
void __heddle_fast_loop(const Site* site, std::uint64_t state) { slowLoop(site, state); }
void __heddle_fast_changed() { heddle_running.thread->changedMemory = true; }

void __heddle_fast_barrier(const Site* site, bool inKernelBody) {
  BlockRegisters& block = *heddle_running.block;
  ThreadRegisters* next = *block.next;
  if (--heddle_running.budget < 0 || !inKernelBody || block.barrier != site || next == nullptr) [[unlikely]] {
    heddle_barrier(site);
    return;
  }
  ThreadRegisters& me = *heddle_running.thread;
  ++block.next;
  ++block.arrived;
  me.state = ThreadState::AtBarrier;
  me.site = site;
  heddle_running.thread = next;
  heddle_running.stamp = next->stamp;
  switchContext(me.context, next->context);
}

// Returns when the next thread is fresh, which then runs on this stack without a switch.
void __heddle_fast_exit() {
  BlockRegisters& block = *heddle_running.block;
  ThreadRegisters* next = *block.next;
  if (heddle_running.budget <= 0 || !block.quietExit || next == nullptr) [[unlikely]]
    heddle_exit();
  --heddle_running.budget;
  ++block.next;
  ++block.exited;
  heddle_running.thread->state = ThreadState::Exited;
  heddle_running.thread = next;
  heddle_running.stamp = next->stamp;
  if (next->state != ThreadState::Fresh) abandonContext(next->context);
}

const void* __heddle_fast_start() {
  heddle_running.thread->state = ThreadState::Ready;
  return heddle_running.parameters;
}

Address __heddle_fast_shared_base() { return heddle_running.shared; }

void* __heddle_shared_pointer(unsigned address) {
  return pointerTo(heddle_running.shared | (address & (kSharedStride - 1)));
}

unsigned __heddle_register(__heddle::Register name) {
  using enum __heddle::Register;
  const auto axis = static_cast<unsigned>(name) % 3;
  const auto rank = threadOf(heddle_running.stamp);
  switch (name) {
    case ThreadX:
    case ThreadY:
    case ThreadZ: return heddle_running.thread->index[axis];
    case BlockX:
    case BlockY:
    case BlockZ: return heddle_running.block->index[axis];
    case BlockDimX:
    case BlockDimY:
    case BlockDimZ: return heddle_running.blockDim[axis];
    case GridDimX:
    case GridDimY:
    case GridDimZ: return heddle_running.gridDim[axis];
    case Lane: return rank % 32;
    case Warp: return rank / 32;
    case Multiprocessor:
      return (heddle_running.shared / kSharedStride) % (kSharedArea / kSharedStride) % heddle_running.multiprocessors;
    case Multiprocessors: return heddle_running.multiprocessors;
    case DynamicSharedSize: return heddle_running.dynamicSharedSize;
    case Cooperative: return heddle_running.cooperative ? 1 : 0;
  }
  return 0;
}
}
