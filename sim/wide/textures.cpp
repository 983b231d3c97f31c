#include "wide/textures.h"

#include "wide/worker.h"

namespace heddle::wide {
namespace {

double coordinate(const Fiber& me, unsigned axis, unsigned lane) {
  return std::bit_cast<double>(joined(&me.operands[2 + 2 * axis], lane));
}

void readTexels(Fiber& me, std::uint32_t lanes, PortWord word, Routine first, std::uint32_t size, Address base) {
  word.routine = static_cast<unsigned>(sized(first, size));
  word.alignmentLog = std::countr_zero(size);
  me.routines[word.routine](me, lanes, word, base);
}

void fetchWords(Fiber& me, std::uint32_t lanes, PortWord word, const Textures::Words& texels) {
  const auto count = static_cast<double>(texels.count);
  Row inside;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double x = coordinate(me, 0, lane);
    inside[lane] = x >= 0 && x < count ? ~0U : 0;
    me.offsets[lane] = static_cast<std::int32_t>(inside[lane] != 0 ? x : 0);
  }
  word.strideLog = std::countr_zero(texels.size);
  if (const std::uint32_t reading = lanes & where(load(inside) != 0))
    readTexels(me, reading, word, Routine::Read, texels.size, texels.base);
  for (unsigned part = 0; part < me.results.size(); ++part)
    store(me.results[part], part * 4 < texels.size ? load(me.results[part]) & load(inside) : Lanes{});
}

void sampleEach(Fiber& me, std::uint32_t lanes, PortWord word, __heddle::Fetch kind) {
  unsigned reader = 0;
  Textures::Components texel;
  const Textures::Reader read = [&](Address address, std::uint32_t size) {
    if (!std::has_single_bit(size)) me.worker->leave(Reason::Feature, me.worker->siteOf(word));
    readTexels(me, 1U << reader, word, Routine::ReadSame, size, address);
    for (unsigned part = 0; part < texel.size(); ++part) texel[part] = me.results[part][0];
    return reinterpret_cast<const unsigned char*>(texel.data());
  };
  std::array<Row, 4> results{};
  forEachBit(lanes, [&](unsigned lane) {
    reader = lane;
    const std::optional<Textures::Components> fetched = me.worker->attempt->job.textures.fetch(
        joined(&me.operands[0], lane), kind,
        {coordinate(me, 0, lane), coordinate(me, 1, lane), coordinate(me, 2, lane), coordinate(me, 3, lane)}, read);
    if (!fetched) me.worker->leave(Reason::Stray, me.worker->siteOf(word));
    for (unsigned part = 0; part < results.size(); ++part) results[part][lane] = (*fetched)[part];
  });
  me.results = results;
}

}  // namespace

void fetchTexels(Fiber& me, std::uint32_t lanes, PortWord word, std::uint64_t argument) {
  const auto kind = static_cast<__heddle::Fetch>(argument);
  const unsigned first = std::countr_zero(lanes);
  const bool isOneTexture = (lanes & where(load(me.operands[0]) != me.operands[0][first] ||
                                           load(me.operands[1]) != me.operands[1][first])) == 0;
  const std::optional<Textures::Words> words =
      kind == __heddle::Fetch::Linear && isOneTexture
          ? me.worker->attempt->job.textures.wordsOf(joined(&me.operands[0], first))
          : std::nullopt;
  me.behalf = Behalf::Fetch;
  words ? fetchWords(me, lanes, word, *words) : sampleEach(me, lanes, word, kind);
  me.behalf = Behalf::Thread;
}

}  // namespace heddle::wide
