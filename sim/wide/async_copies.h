// cp.async. The bytes land at once, with tags that no access follows until the copy has been waited for.
#pragma once
#include "wide/worker.h"

namespace heddle::wide {

HEDDLE_WIDE void goFar(Fiber& me, std::uint32_t lanes, SiteWord word, Routine routine, const Row* addresses) {
  const Far far =
      __builtin_convertvector(load(addresses[1]), Far) << 32 | __builtin_convertvector(load(addresses[0]), Far);
  std::memcpy(me.farOffsets.data(), &far, sizeof far);
  word.routine = static_cast<unsigned>(routine);
  me.routines[static_cast<unsigned>(Routine::Far)](me, lanes, word, 0);
}

// Adds to the results the valid bytes of the lanes that have only some, one byte at a time.
void readInPart(Fiber& me, std::uint32_t lanes, SiteWord word);

HEDDLE_WIDE void copyAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t given) {
  const auto size = static_cast<std::uint32_t>(given);
  const Lanes valid = load(me.operands[4]);
  const std::uint32_t whole = lanes & where(valid == size);
  const std::uint32_t inPart = lanes & ~whole & where(valid != 0);
  if (size > 16 || size < 4 || !std::has_single_bit(size) ||
      (inPart & where(valid > size || (load(me.operands[2]) & (size - 1)) != 0)) != 0)
    me.worker->leave(Reason::Rule, me.worker->siteOf(word));
  if (inPart != 0) me.worker->needTodaysForms(me.worker->siteOf(word));
  const std::array to{me.operands[0], me.operands[1]};
  word.alignmentLog = std::countr_zero(size);
  me.behalf = Behalf::Copy;
  if (whole != 0) goFar(me, whole, word, sized(Routine::Read, size), &me.operands[2]);
  for (unsigned part = 0; part * 4 < size; ++part)
    forEachLane(lanes & ~whole, [&](unsigned lane) { me.results[part][lane] = 0; });
  if (inPart != 0) readInPart(me, inPart, word);
  for (unsigned part = 0; part * 4 < size; ++part) store(me.operands[part], load(me.results[part]));
  goFar(me, lanes, word, sized(Routine::Write, size), to.data());
  me.behalf = Behalf::Thread;
}

void commitAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);
void waitAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t groupsLeft);
void attachAsync(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);

}  // namespace heddle::wide
