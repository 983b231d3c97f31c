// The usual case of each hook. This file becomes bitcode, which the compiler inlines into kernels after instrumenting
// them. Sizes and flags arrive as constants, so each copy shrinks to the one case it needs.
#define HEDDLE_IN_KERNELS
#include "abi/atomic_ops.h"
#include "abi/hooks.h"
#include "abi/probes.h"

using namespace heddle;
using __heddle::Route;

namespace {

// Kernels keep their registers across the rare calls.
#define HEDDLE_RARE [[gnu::noinline, gnu::cold, clang::preserve_most]]

HEDDLE_RARE void* slowRead(const Site* site, Address address) { return __heddle_sim_read(site, address); }
HEDDLE_RARE void* slowWrite(const Site* site, Address address, Bits low, Bits high, Bits unsetLow, Bits unsetHigh,
                            Origin origin) {
  return __heddle_sim_write(site, address, low, high, unsetLow, unsetHigh, origin);
}
HEDDLE_RARE Address slowDerived(const Site* site, Address base, Address address) {
  return __heddle_sim_derived(site, base, address);
}
HEDDLE_RARE void slowLoop(const Site* site, Bits state) { __heddle_sim_loop(site, state); }

HEDDLE_RARE void slowDecision(const Site* site, Origin origin, Decision decision) {
  __heddle_sim_unset_decides(site, origin, decision);
}

HEDDLE_RARE void slowProbe(void* peaks, unsigned word, long a, long b) {
  const auto [index, kind] = std::bit_cast<ProbeWord>(word);
  static_cast<Peaks*>(peaks)[index].note(kind, a, b);
}

struct Target : Route {
  Address address;

  [[gnu::always_inline]] bool admits(bool writes) const {
    if (--__heddle_running.budget < 0 || size == 0 ||
        ((flags & (kVolatile | kWriteThrough)) != 0 && !__heddle_running.plainAtomics))
      return false;
    if (shared != 0) return (flags & kGlobalOnly) == 0 && offset < limit && (offset & (alignment - 1)) == 0;
    if (!writes) return (address & (windows().mask | (alignment - 1))) == windows().begin;
    const int shift = std::countr_zero(alignment);
    return std::rotr(address - windows().writable.begin, shift) < windows().writable.size >> shift;
  }
  [[gnu::always_inline]] Address bytes() const {
    return shared != 0 ? __heddle_running.sharedBytes + start + offset : dataAddress(address);
  }
  // Whether the check passes for each cell: those of the words, or of the bytes of a split word.
  template <class Check>
  [[gnu::always_inline]] bool all(Address at, Check check) const {
    if (size >= 4) {
      Cell* words = cellOfWord(at);
      return check(words[0]) && (size < 8 || check(words[1])) && (size < 16 || (check(words[2]) && check(words[3])));
    }
    const Cell& word = *cellOfWord(roundDown(at, 4));
    if (word.first != kSplit) return false;
    Cell* parts = pointerTo<Cell>(word.second) + at % 4;
    return check(parts[0]) && (size < 2 || check(parts[1]));
  }
  [[gnu::always_inline]] Floor floor() const {
    return shared != 0 ? __heddle_running.sharedFloor : __heddle_running.deviceFloor;
  }

  [[gnu::always_inline]] bool witness(Address at, Stamp mine) const {
    const Stamp& role = (flags & kReadOnly) != 0 ? kCoversEpoch
                        : (flags & kSealed) != 0 ? __heddle_running.block->sealedPairRole
                                                 : __heddle_running.pairRole;
    return all(at, [&](Cell& cell) __attribute__((always_inline)) {
      return tryWitness(cell, mine, floor(), role) ||
             (shared == 0 && coveredForLaunch(cell, __heddle_running.resumedAt | (mine & kAtomic)));
    });
  }
  [[gnu::always_inline]] bool write(Address at, Stamp mine) const {
    return all(at, [&](Cell& cell) __attribute__((always_inline)) { return tryWrite(cell, mine, floor()); });
  }
  [[gnu::always_inline]] Stamp stamp(const Site* site) const {
    const Stamp own = __heddle_running.stamp;
    return ((flags & kReadOnly) != 0 ? __heddle_running.readOnlyStamp | own % stampAt(1) : own) | stampOf(*site);
  }
};

}  // namespace

extern "C" {

void* __heddle::__heddle_fast_read(const Site* site, Address address, const Route* route, Unset* unset) {
  const Target target{*route, address};
  const Address at = target.bytes();
  if (target.admits(false) && target.witness(at, target.stamp(site))) [[likely]] {
    unset[0] = unset[1] = {};
    return pointerTo(at);
  }
  void* bytes = slowRead(site, address);
  for (unsigned i = 0; i < 2; ++i) unset[i] = {__heddle_running.carried[i].bits, __heddle_running.carried[i].origin};
  return bytes;
}

void* __heddle::__heddle_fast_write(const Site* site, Address address, const Route* route, Bits low, Bits high,
                                    Bits unsetLow, Bits unsetHigh, Origin origin) {
  const Target target{*route, address};
  const Address at = target.bytes();
  if (target.admits(true) && origin == 0 && target.write(at, target.stamp(site))) [[likely]]
    return pointerTo(at);
  return slowWrite(site, address, low, high, unsetLow, unsetHigh, origin);
}

Bits __heddle::__heddle_fast_atomic(const Site* site, Address address, const Route* route, AtomicOp op, Type type,
                                    Bits operand, Bits second) {
  const Target target{*route, address};
  const Address at = target.bytes();
  if (!target.admits(true) || !__heddle_running.plainAtomics || !target.witness(at, target.stamp(site) | kAtomic))
      [[unlikely]] {
    return __heddle_sim_atomic(site, address, operand, second);
  }
  LastUpdate& last = __heddle_running.lastUpdateNear(at);
  last.note(at);
  const auto update = [&]<class Word>(Word* word) {
    const std::uint64_t old = *word;
    *word = static_cast<Word>(applyBasicAtomic(op, type, old, operand, second, target.shared == 0));
    if ((target.flags & kResultUnused) == 0)
      __heddle_running.thread->observation = {at, *word, __heddle_running.stamp, last.count};
    return old;
  };
  return target.size == 4 ? update(pointerTo<std::uint32_t>(at)) : update(pointerTo<std::uint64_t>(at));
}

Address __heddle::__heddle_fast_derived(const Site* site, Address base, Address address) {
  const Reachable& known = __heddle_running.reachableAt(*site);
  if (known.base == base && known.range.holds(address)) [[likely]]
    return address;
  return slowDerived(site, base, address);
}

Unset* __heddle::__heddle_fast_carried() { return __heddle_running.carried; }

void __heddle::__heddle_fast_fill_origins(Origin* origins, Bits count, Origin origin) {
  std::fill_n(origins, count, origin);
}

void __heddle::__heddle_fast_require(const Site* site, bool holds, Rule rule, Bits value) {
  if (!holds) [[unlikely]]
    __heddle_sim_broken_rule(site, rule, value);
}

Origin __heddle::__heddle_fast_parameter_origin(const Site* declaration, bool isPoison) {
  return isPoison ? (kFirstSource + stampOf(*declaration)) << 1 | kOnlyCopied : 0;
}

void __heddle::__heddle_fast_unset_decides(const Site* site, Origin origin, Decision decision) {
  slowDecision(site, origin, decision);
}

bool __heddle::__heddle_fast_step() { return --__heddle_running.budget < 0; }
void __heddle::__heddle_fast_loop(const Site* site, Bits state) { slowLoop(site, state); }
void __heddle::__heddle_fast_count(Bits* counters, Bits index, bool counts) { counters[index] += counts ? 1 : 0; }
void __heddle::__heddle_fast_probe(void* peaks, unsigned word, long a, long b) {
  if (__heddle_running.probes) [[unlikely]]
    slowProbe(peaks, word, a, b);
}
void __heddle::__heddle_fast_changed() { __heddle_running.thread->changedMemory = true; }

void __heddle::__heddle_fast_barrier(const Site* site, bool inKernelBody) {
  BlockRegisters& block = *__heddle_running.block;
  ThreadRegisters* next = *block.next;
  if (--__heddle_running.budget < 0 || !inKernelBody || block.barrier != site || next == nullptr) [[unlikely]] {
    __heddle_sim_barrier(site);
    return;
  }
  ThreadRegisters& me = *__heddle_running.thread;
  ++block.next;
  ++block.arrived;
  me.state = ThreadState::AtBarrier;
  me.site = site;
  __heddle_running.thread = next;
  __heddle_running.stamp = next->stamp;
  switchContext(me.context, next->context);
}

// Returns when the next thread is fresh, which then runs on this stack without a switch.
void __heddle::__heddle_fast_exit() {
  BlockRegisters& block = *__heddle_running.block;
  ThreadRegisters* next = *block.next;
  if (__heddle_running.budget <= 0 || !block.quietExit || next == nullptr) [[unlikely]]
    __heddle_sim_exit();
  --__heddle_running.budget;
  ++block.next;
  ++block.exited;
  __heddle_running.thread->state = ThreadState::Exited;
  __heddle_running.thread = next;
  __heddle_running.stamp = next->stamp;
  if (next->state != ThreadState::Fresh) abandonContext(next->context);
}

const void* __heddle::__heddle_fast_start() {
  __heddle_running.thread->state = ThreadState::Ready;
  return __heddle_running.parameters;
}

const void* __heddle::__heddle_fast_imports() { return __heddle_running.imports; }
Address __heddle::__heddle_fast_shared_base() { return __heddle_running.shared; }
Address __heddle::__heddle_fast_slot_size() { return windows().slotSize; }

void* __heddle::__heddle_shared_pointer(unsigned address) {
  return pointerTo(__heddle_running.shared | (address & (kSharedStride - 1)));
}

void* __heddle::__heddle_cluster_pointer(unsigned address) {
  return pointerTo(pointerInCluster(__heddle_running.shared, __heddle_running.block->clusterRank, address));
}

unsigned __heddle::__heddle_shared_address(const void* pointer) {
  const Address first = __heddle_running.shared - __heddle_running.block->clusterRank * kSharedStride;
  return (addressOf(pointer) - first) & __heddle_running.sharedAddressMask;
}

unsigned __heddle::__heddle_register(__heddle::Register name) {
  using enum __heddle::Register;
  const auto axis = static_cast<unsigned>(name) % 3;
  const auto rank = threadOf(__heddle_running.stamp);
  switch (name) {
    case ThreadX:
    case ThreadY:
    case ThreadZ: return __heddle_running.thread->index[axis];
    case BlockX:
    case BlockY:
    case BlockZ: return __heddle_running.block->index[axis];
    case BlockDimX:
    case BlockDimY:
    case BlockDimZ: return __heddle_running.blockDim[axis];
    case GridDimX:
    case GridDimY:
    case GridDimZ: return __heddle_running.gridDim[axis];
    case ClusterDimX:
    case ClusterDimY:
    case ClusterDimZ: return __heddle_running.clusterDim[axis];
    case ClusterRank: return __heddle_running.block->clusterRank;
    case ClusterIsGiven: return __heddle_running.clusterIsGiven ? 1 : 0;
    case HasPeersOrProxy: return __heddle_running.hasPeersOrProxy ? 1 : 0;
    case Lane: return rank % 32;
    case Warp: return rank / 32;
    case Multiprocessor: return __heddle_running.block->seat % __heddle_running.multiprocessors;
    case Multiprocessors: return __heddle_running.multiprocessors;
    case DynamicSharedSize: return __heddle_running.dynamicSharedSize;
    case Cooperative: return __heddle_running.cooperative ? 1 : 0;
  }
  return 0;
}
}
