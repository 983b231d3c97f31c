#include "wide/exposure.h"

#include "memory/pages.h"

namespace heddle::wide {

Exposure* Exposure::make(std::uint32_t size, Arena& arena) {
  auto* exposure = arena.make<Exposure>();
  const std::size_t count = roundUp(size, 64) / 64;
  exposure->words = {arena.make<Word>(count), count};
  return exposure;
}

bool Exposure::add(Class own, std::uint32_t offset, unsigned size, bool followsPhases) {
  // A flag counts as the plain access that has more rivals.
  const Class kind = own == Class::Atomic ? own : sets(own) ? Class::Write : Class::Read;
  std::uint64_t met = 0;
  PageBits::inWords(offset, size, [&](unsigned index, std::uint64_t bits) {
    Word& word = words[index];
    for (unsigned other = 0; other < kKinds.size(); ++other)
      if (isAmong(kKinds[other], rivalsOf(kind)))
        met |= (word.earlier[other] | (followsPhases ? 0 : word.inPhases[other])) & bits;
    word.current[static_cast<unsigned>(kind)] |= bits;
  });
  isUsed = true;
  return met == 0;
}

void Exposure::endTurn() {
  if (!std::exchange(isUsed, false)) return;
  for (Word& word : words) {
    for (unsigned kind = 0; kind < kKinds.size(); ++kind) word.earlier[kind] |= std::exchange(word.current[kind], 0);
  }
}

void Exposure::endPhase(bool followedPhases) {
  for (Word& word : words) {
    for (unsigned kind = 0; kind < kKinds.size(); ++kind)
      word.inPhases[kind] = std::exchange(word.earlier[kind], 0) | (followedPhases ? 0 : word.inPhases[kind]);
  }
  isVisited = false;
}

}  // namespace heddle::wide
