#include "wide/routines.h"

#include <fmt/format.h>

#include "base/refusal.h"
#include "wide/accesses.h"
#include "wide/async_copies.h"
#include "wide/fragments.h"
#include "wide/meetings.h"
#include "wide/reads.h"
#include "wide/textures.h"

namespace heddle::wide {
namespace {

void leave(Fiber& me, std::uint32_t /*lanes*/, SiteWord word, std::uint64_t reason) {
  me.worker->leave({static_cast<Reason>(reason), me.worker->siteOf(word), 0, word.index});
}

HEDDLE_WIDE void readClock(Fiber& me, std::uint32_t /*lanes*/, SiteWord word, std::uint64_t isIdle) {
  const std::uint64_t now = me.worker->readClock(me.worker->siteOf(word), isIdle != 0);
  store(me.results[0], all(now));
  store(me.results[1], all(now >> 32));
}

HEDDLE_WIDE void countLine(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t index) {
  me.worker->counters.line(word, index) += std::popcount(lanes & where(load(me.operands[0]) != 0));
}

void probe(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t argument) {
  const auto [index, kind] = std::bit_cast<ProbeWord>(static_cast<std::uint32_t>(argument));
  Peaks& peaks = me.worker->counters.peaks(word, index);
  forEachBit(lanes, [&, kind = kind](unsigned lane) {
    peaks.note(kind, static_cast<std::int64_t>(joined(&me.operands[0], lane)),
               static_cast<std::int64_t>(joined(&me.operands[2], lane)));
  });
}

void inSpace(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t space) {
  forEachBit(lanes, [&](unsigned lane) {
    const Address pointer = joined(&me.operands[0], lane);
    const auto asked = static_cast<Space>(space);
    const bool isParameter = isLocal(pointer) && me.locals.isGridConstant(pointer);
    me.results[0][lane] =
        (isParameter ? asked == Space::GridConstant || asked == Space::Global : spaceOf(pointer) == asked) ? 1 : 0;
  });
}

HEDDLE_WIDE void takeOrigin(Fiber& me, std::uint32_t /*lanes*/, SiteWord /*word*/, std::uint64_t /*unused*/) {
  store(me.results[0], load(me.origins));
  me.origins = {};
}

HEDDLE_WIDE void takeUnset(Fiber& me, std::uint32_t /*lanes*/, SiteWord /*word*/, std::uint64_t words) {
  for (unsigned i = 0; i < words; ++i) me.results[i] = std::exchange(me.unset[i], {});
}

void meetInCluster(Fiber& me, std::uint32_t lanes, SiteWord word, std::optional<Worker::Arrival> arrival, bool waits) {
  const Site* site = me.worker->siteOf(word);
  if (lanes != me.live) me.worker->leave(Reason::Divergence, site);
  if (arrival) me.worker->arriveInCluster(me, site, *arrival);
  if (waits) me.worker->waitInCluster(me, site);
}
void arriveInCluster(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t releases) {
  meetInCluster(me, lanes, word, releases != 0 ? Worker::Arrival::Releasing : Worker::Arrival::Relaxed, false);
}
void meetCluster(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t arrives) {
  meetInCluster(me, lanes, word, arrives != 0 ? std::optional(Worker::Arrival::Whole) : std::nullopt, true);
}
void meetGrid(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  meetInCluster(me, lanes, word, Worker::Arrival::OfGrid, true);
}

void awaitPrimary(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.worker->awaitPrimary(me, lanes);
}
void admitDependent(Fiber& me, std::uint32_t /*lanes*/, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.worker->admitDependent();
}

void putMail(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  forEachBit(lanes, [&](unsigned lane) {
    me.worker->mailbox(me.operands[0][lane], me.operands[1][lane]) = joined(&me.operands[2], lane);
  });
}
void getMail(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  forEachBit(lanes, [&](unsigned lane) {
    const Bits value = me.worker->mailbox(me.operands[0][lane], me.operands[1][lane]);
    me.results[0][lane] = value;
    me.results[1][lane] = value >> 32;
  });
}

HEDDLE_WIDE void derive(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  SiteState& state = me.worker->stateOf(word);
  const auto [base, range] = state.reachable;
  const auto low = [](Address value) { return static_cast<std::uint32_t>(value); };
  const auto& [baseLow, baseHigh, ownLow, ownHigh] = firstRows<4>(me);
  // This much of the range has one high word.
  const std::uint32_t last = std::min<Address>(range.size - 1, ~low(range.begin));
  std::uint32_t known = where(load(baseLow) == low(base) && load(baseHigh) == low(base >> 32));
  if (range != Referent::kAnywhere)
    known &= where(load(ownHigh) == low(range.begin >> 32) && load(ownLow) - low(range.begin) <= last);
  forEachBit(lanes & ~known, [&](unsigned lane) {
    me.worker->requireDerived(state, joined(&me.operands[0], lane), joined(&me.operands[2], lane));
  });
}

void copyBulk(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t form) {
  me.worker->bulkCopies().copyBytes(me, lanes, word, std::bit_cast<BulkForm>(form));
}
void copyTensor(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t form) {
  me.worker->bulkCopies().copyTensor(me, lanes, word, std::bit_cast<BulkForm>(form));
}
void storeAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t form) {
  me.worker->bulkCopies().storeAsync(me, lanes, word, std::bit_cast<BulkForm>(form));
}
void commitBulk(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  forEachBit(lanes, [&](unsigned lane) { ++me.bulkGroups[lane]; });
}
void waitBulk(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t groupsLeft) {
  me.worker->bulkCopies().wait(me, lanes, groupsLeft);
}
void fenceProxy(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.worker->running().proxyFences.add(me, lanes);
}
void fenceInits(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.worker->barriers().fenceInits(me, lanes);
}

void multiplyAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t form) {
  me.worker->warpgroups().multiply(me, lanes, me.worker->siteOf(word), std::bit_cast<WgmmaForm>(form));
}

void mindGroups(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t step) {
  me.worker->warpgroups().mind(me, lanes, me.worker->siteOf(word), static_cast<GroupStep>(step));
}

// Each level has a copy of every routine, with all that it calls inlined.
#define HEDDLE_LEVEL(Name, ...)                                                                                   \
  struct Name {                                                                                                   \
    template <auto Body>                                                                                          \
    [[__VA_ARGS__]] static void run(WideWarp& warp, std::uint32_t lanes, SiteWord word, std::uint64_t argument) { \
      Body(static_cast<Fiber&>(warp), lanes, word, argument);                                                     \
    }                                                                                                             \
  }
HEDDLE_LEVEL(Baseline, );
#if defined(HEDDLE_CHECKED) || !defined(__x86_64__)
// With assertions, one copy takes long enough to compile.
using Avx2 = Baseline;
using Avx512 = Baseline;
#else
HEDDLE_LEVEL(Avx2, gnu::target("avx2,bmi,bmi2,fma,lzcnt,popcnt"));
HEDDLE_LEVEL(Avx512, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,fma,lzcnt,popcnt"));
#endif

#define HEDDLE_SIZES(body) body<1>, body<2>, body<4>, body<8>, body<16>

template <class Level, auto... Bodies>
constexpr std::array<WideRoutine*, sizeof...(Bodies)> kCopiesOf{Level::template run<Bodies>...};
template <class Level>
constexpr std::array<WideRoutine*, static_cast<unsigned>(Routine::Count)> kRoutines =
    kCopiesOf<Level, leave, barrier, vote, poll, syncWarp, ballot, shuffle, collective, putTile, getTile, multiply,
              copyAsync, commitAsync, waitAsync, readLocal, writeLocal, fillLocal, meetNamed, testBarrier, fence,
              readClock, countLine, probe, inSpace, fetchTexels, findInSurface, takeOrigin, takeUnset, markUnset,
              useUnset, callFunction, pushLocal, renewLocal, setLocalAlive, unsetLocal, arriveInCluster, meetCluster,
              copyBulk, copyTensor, storeAsync, commitBulk, waitBulk, fenceProxy, fenceInits, meetGrid, attachAsync,
              putMail, getMail, derive, multiplyAsync, mindGroups, print, awaitPrimary, admitDependent, accessFar,
              HEDDLE_SIZES(readSame), HEDDLE_SIZES(read), HEDDLE_SIZES(write), update<1>, update<2>, update<4>,
              update<8>, leave, HEDDLE_SIZES(check), HEDDLE_SIZES(readInFull)>;

struct Level {
  std::string_view name;
  WideRoutine* const* routines;
  bool isPresent;
};

const Level& level() {
  static const Level chosen = [] {
#ifdef __x86_64__
    const std::array levels{Level{"x86-64-v4", kRoutines<Avx512>.data(), __builtin_cpu_supports("x86-64-v4") != 0},
                            Level{"x86-64-v3", kRoutines<Avx2>.data(), __builtin_cpu_supports("x86-64-v3") != 0},
                            Level{"x86-64", kRoutines<Baseline>.data(), true}};
    const char* wanted = std::getenv(kProcessorVariable);
    const auto* most = wanted != nullptr ? std::ranges::find(levels, wanted, &Level::name) : levels.begin();
    if (most == levels.end())
      refuse(fmt::format("{} takes x86-64, x86-64-v3 or x86-64-v4, not '{}'", kProcessorVariable, wanted));
    return *std::ranges::find(most, levels.end(), true, &Level::isPresent);
#else
    return Level{"generic", kRoutines<Baseline>.data(), true};
#endif
  }();
  return chosen;
}

}  // namespace

std::string_view processor() { return level().name; }
WideRoutine* const* routines() { return level().routines; }

}  // namespace heddle::wide
