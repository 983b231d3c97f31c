#include "wide/textures.h"

#include "wide/worker.h"

namespace heddle::wide {
namespace {

double coordinate(const Fiber& me, unsigned axis, unsigned lane) {
  return std::bit_cast<double>(joined(&me.operands[2 + 2 * axis], lane));
}

void readTexels(Fiber& me, std::uint32_t lanes, SiteWord word, Routine first, std::uint32_t size, Address base) {
  word.routine = static_cast<unsigned>(sized(first, size));
  word.alignmentLog = std::countr_zero(size);
  me.routines[word.routine](me, lanes, word, base);
}

// Whether a fetch from linear memory gives the texel's words as they are.
bool givesWords(const Texture& texture) {
  const Array& texels = texture.texels;
  const bool converts =
      texels.format.x != 32 || (texture.yieldsFloats() && texels.format.f != cudaChannelFormatKindFloat);
  return !converts && texture.levels.empty() && std::has_single_bit(bytesPerTexel(texels.format)) &&
         texels.extent.width <= INT32_MAX;
}

void fetchWords(Fiber& me, std::uint32_t lanes, SiteWord word, const Array& texels) {
  const auto count = static_cast<double>(texels.extent.width);
  const auto size = static_cast<std::uint32_t>(bytesPerTexel(texels.format));
  Row inside;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double x = coordinate(me, 0, lane);
    inside[lane] = x >= 0 && x < count ? ~0U : 0;
    me.offsets[lane] = static_cast<std::int32_t>(inside[lane] != 0 ? x : 0);
  }
  word.strideLog = std::countr_zero(size);
  if (const std::uint32_t reading = lanes & where(load(inside) != 0))
    readTexels(me, reading, word, Routine::Read, size, texels.base);
  for (unsigned part = 0; part < me.results.size(); ++part)
    store(me.results[part], part * 4 < size ? load(me.results[part]) & load(inside) : Lanes{});
}

void sampleEach(Fiber& me, std::uint32_t lanes, SiteWord word, const Texture& texture, __heddle::Fetch kind,
                std::array<Row, 4>& results) {
  struct {
    Fiber& me;
    SiteWord word;
    unsigned lane;
    std::array<unsigned, 4> texel;
  } reader{me, word};
  const TexelReader read = [&reader](Address address, std::uint32_t size) {
    auto& [fiber, state, lane, texel] = reader;
    if (!std::has_single_bit(size)) fiber.worker->leave(Reason::Feature, fiber.worker->siteOf(state));
    readTexels(fiber, 1U << lane, state, Routine::ReadSame, size, address);
    for (unsigned part = 0; part < texel.size(); ++part) texel[part] = fiber.results[part][0];
    return reinterpret_cast<const unsigned char*>(texel.data());
  };
  forEachBit(lanes, [&](unsigned lane) {
    reader.lane = lane;
    const std::array components =
        fetchTexel(texture, kind, {coordinate(me, 0, lane), coordinate(me, 1, lane), coordinate(me, 2, lane)},
                   coordinate(me, 3, lane), read);
    for (unsigned part = 0; part < results.size(); ++part) results[part][lane] = components[part];
  });
}

}  // namespace

void fetchTexels(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t argument) {
  const auto kind = static_cast<__heddle::Fetch>(argument);
  std::array<Row, 4> results;
  me.behalf = Behalf::Fetch;
  // A handle is a small number.
  forEachGroup(me.operands[0], lanes, [&](std::uint32_t handle, std::uint32_t group) {
    const Texture* texture =
        (group & where(load(me.operands[1]) != 0)) == 0 ? me.worker->attempt->job.texture(handle) : nullptr;
    if (texture == nullptr) me.worker->leave(Reason::Stray, me.worker->siteOf(word));
    if (kind == __heddle::Fetch::Linear && group == lanes && givesWords(*texture))
      return fetchWords(me, lanes, word, texture->texels);
    sampleEach(me, group, word, *texture, kind, results);
    me.results = results;
  });
  me.behalf = Behalf::Thread;
}

}  // namespace heddle::wide
