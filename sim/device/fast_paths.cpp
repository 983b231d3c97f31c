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

// `offset` and `limit` bound an access to a known shared variable. For any other access, `limit` is 0.
struct Target {
  Address address;
  std::uint64_t offset;
  std::uint64_t limit;
  bool shared;

  [[gnu::always_inline]] bool admits(std::uint64_t alignment) const {
    if (--heddle_running.budget < 0) return false;
    if (shared) return offset < limit && (address & (alignment - 1)) == 0;
    return (address & (kWindowMask | (alignment - 1))) == kDeviceWindow;
  }
  [[gnu::always_inline]] Cell* cells() const { return pointerTo<Cell>((address | kWindowSize) * kShadowScale); }
  [[gnu::always_inline]] Floor floor() const {
    return shared ? heddle_running.sharedFloor : heddle_running.deviceFloor;
  }

  [[gnu::always_inline]] bool witness(unsigned word, Stamp mine) const {
    Cell& cell = cells()[word];
    return tryWitness(cell, mine, floor(), heddle_running.pairRole) ||
           (!shared && coveredForLaunch(cell, heddle_running.launchStart | (mine & kAtomic)));
  }
  [[gnu::always_inline]] bool witnessAll(unsigned size, Stamp mine) const {
    return witness(0, mine) && (size < 8 || witness(1, mine)) && (size < 16 || (witness(2, mine) && witness(3, mine)));
  }
  [[gnu::always_inline]] bool writeAll(unsigned size, Stamp mine) const {
    const auto write = [&](unsigned word) { return tryWrite(cells()[word], mine, floor()); };
    return write(0) && (size < 8 || write(1)) && (size < 16 || (write(2) && write(3)));
  }
};

[[gnu::always_inline]] inline Stamp stampOf(const Site* site) { return heddle_running.stamp | site->id; }

}  // namespace

extern "C" {

// A size of 0 sends the access straight to the full check.
void* __heddle_fast_read(const Site* site, Address address, unsigned size, unsigned alignment, bool shared,
                         std::uint64_t offset, std::uint64_t limit, std::uint64_t* unset) {
  const Target target{address, offset, limit, shared};
  if (target.admits(alignment) && size != 0 && target.witnessAll(size, stampOf(site))) [[likely]] {
    unset[0] = unset[1] = 0;
    return bytesAt(address);
  }
  void* bytes = slowRead(site, address);
  unset[0] = heddle_running.unset[0];
  unset[1] = heddle_running.unset[1];
  return bytes;
}

void* __heddle_fast_write(const Site* site, Address address, unsigned size, unsigned alignment, bool shared,
                          std::uint64_t offset, std::uint64_t limit, std::uint64_t low, std::uint64_t high,
                          std::uint64_t unsetLow, std::uint64_t unsetHigh) {
  const Target target{address, offset, limit, shared};
  if (target.admits(alignment) && size != 0 && (unsetLow | unsetHigh) == 0 && target.writeAll(size, stampOf(site)))
      [[likely]] {
    return bytesAt(address);
  }
  return slowWrite(site, address, low, high, unsetLow, unsetHigh);
}

std::uint64_t __heddle_fast_atomic(const Site* site, Address address, unsigned size, unsigned alignment, bool shared,
                                   std::uint64_t offset, std::uint64_t limit, AtomicOp op, Type type, bool observes,
                                   std::uint64_t operand, std::uint64_t second) {
  const Target target{address, offset, limit, shared};
  if (!target.admits(alignment) || size == 0 || !heddle_running.plainAtomics ||
      !target.witnessAll(size, stampOf(site) | kAtomic)) [[unlikely]] {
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
