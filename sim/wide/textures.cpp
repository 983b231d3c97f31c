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

// Whether a fetch of one texel gives its words as they are.
bool givesWords(const Texture& texture) {
  const Array& texels = texture.texels;
  const bool converts =
      texels.format.x != 32 || (texture.yieldsFloats() && texels.format.f != cudaChannelFormatKindFloat);
  return !converts && texture.levels.empty() && std::has_single_bit(bytesPerTexel(texels.format)) &&
         texels.extent.width <= INT32_MAX;
}

// Each of the lanes `inside` has its texel's number in `offsets`. The others get zeros.
void fetchWords(Fiber& me, std::uint32_t inside, SiteWord word, const Array& texels) {
  const auto size = static_cast<std::uint32_t>(bytesPerTexel(texels.format));
  word.strideLog = std::countr_zero(size);
  if (inside != 0) readTexels(me, inside, word, Routine::Read, size, texels.base);
  for (unsigned part = 0; part < me.results.size(); ++part)
    store(me.results[part], among(part * 4 < size ? inside : 0) ? load(me.results[part]) : Lanes{});
}

// A texel outside reads as zeros.
void fetchFromLine(Fiber& me, std::uint32_t lanes, SiteWord word, const Array& texels) {
  const auto count = static_cast<double>(texels.extent.width);
  Row inside;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double x = coordinate(me, 0, lane);
    inside[lane] = x >= 0 && x < count ? 1 : 0;
    me.offsets[lane] = static_cast<std::int32_t>(inside[lane] != 0 ? x : 0);
  }
  fetchWords(me, lanes & where(load(inside) != 0), word, texels);
}

// Serves the lanes whose texels all lie within the plane, and returns those. It blends as fetchTexel does.
std::uint32_t fetchFromPlane(Fiber& me, std::uint32_t lanes, SiteWord word, const Texture& texture) {
  const Array& texels = texture.texels;
  const std::size_t size = bytesPerTexel(texels.format);
  const std::size_t pitch = texels.pitch / size;
  const bool blends = texture.description.filterMode == cudaFilterModeLinear;
  if (texels.pitch % size != 0 || pitch * texels.extent.height > INT32_MAX || (blends && !texture.yieldsFloats()))
    return 0;

  std::array<Row, 2> lower;
  std::array<Row, 2> weights{};  // of the upper texels
  for (unsigned axis = 0; axis < 2; ++axis) {
    const auto side = static_cast<double>(axis == 0 ? texels.extent.width : texels.extent.height);
    const double scale = texture.description.normalizedCoords != 0 ? side : 1;
    const double steps = blends ? kWeightSteps : 1;
    const double end = std::min<double>(blends ? (side - 1) * steps + 1 : side, INT32_MAX);
    Row inside;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const double given = coordinate(me, axis, lane) * scale;
      const double x = blends ? (given - 0.5) * steps + 0.5 : given;
      inside[lane] = x >= 0 && x < end && given < kFarthestTexel ? 1 : 0;
      lower[axis][lane] = static_cast<std::int32_t>(inside[lane] != 0 ? x : 0);
    }
    lanes &= where(load(inside) != 0);
    if (blends) store(weights[axis], load(lower[axis]) % kWeightSteps);
    if (blends) store(lower[axis], load(lower[axis]) / kWeightSteps);
  }
  const auto fetchCorner = [&](std::uint32_t own, unsigned corner) {
    store(me.offsets, (load(lower[1]) + corner / 2) * static_cast<std::uint32_t>(pitch) + load(lower[0]) + corner % 2);
    fetchWords(me, own, word, texels);
    for (std::size_t part = 0; blends && part < size / 4; ++part) {
      for (std::uint32_t& bits : me.results[part])
        bits = std::bit_cast<std::uint32_t>(asFiltered(std::bit_cast<float>(bits)));
    }
  };
  const std::uint32_t blending = lanes & where((load(weights[0]) | load(weights[1])) != 0);
  if (blending == 0) return fetchCorner(lanes, 0), lanes;

  std::array<std::array<double, kWarpSize>, 4> sums{};
  std::array<Row, 4> first;
  for (unsigned corner = 0; corner < 4; ++corner) {
    const Lanes weight = (corner % 2 != 0 ? load(weights[0]) : kWeightSteps - load(weights[0])) *
                         (corner / 2 != 0 ? load(weights[1]) : kWeightSteps - load(weights[1]));
    fetchCorner(lanes & where(weight != 0), corner);
    if (corner == 0) first = me.results;
    for (std::size_t part = 0; part < size / 4; ++part) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        sums[part][lane] +=
            weight[lane] * (1.0 / kWeightSteps / kWeightSteps) * std::bit_cast<float>(me.results[part][lane]);
    }
  }
  me.results = first;
  for (std::size_t part = 0; part < size / 4; ++part) {
    forEachLane(blending, [&](unsigned lane) {
      me.results[part][lane] = std::bit_cast<std::uint32_t>(static_cast<float>(sums[part][lane]));
    });
  }
  return lanes;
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
    const bool isPlain = group == lanes && givesWords(*texture);
    if (isPlain && kind == __heddle::Fetch::Linear) return fetchFromLine(me, lanes, word, texture->texels);
    if (isPlain && kind == __heddle::Fetch::Plain2D) {
      if ((group &= ~fetchFromPlane(me, lanes, word, *texture)) == 0) return;
      results = me.results;
    }
    sampleEach(me, group, word, *texture, kind, results);
    me.results = results;
  });
  me.behalf = Behalf::Thread;
}

void findInSurface(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  forEachGroup(me.operands[0], lanes, [&](std::uint32_t handle, std::uint32_t group) {
    const Array* array =
        (group & where(load(me.operands[1]) != 0)) == 0 ? me.worker->attempt->job.surface(handle) : nullptr;
    if (array == nullptr) me.worker->leave(Reason::Stray, me.worker->siteOf(word));
    forEachLane(group, [&](unsigned lane) {
      const auto operand = [&](unsigned row) { return static_cast<int>(me.operands[row][lane]); };
      const std::optional<Address> place =
          placeInSurface(*array, {operand(2), operand(3), operand(4)}, operand(5), operand(6));
      if (!place) me.worker->leave(Reason::Stray, me.worker->siteOf(word));
      me.results[0][lane] = *place;
      me.results[1][lane] = *place >> 32;
    });
  });
}

}  // namespace heddle::wide
