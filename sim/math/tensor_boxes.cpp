#include "math/tensor_boxes.h"

#include <fmt/format.h>

#include <span>

#include "abi/atomic_ops.h"

namespace heddle {
namespace {

using Position = std::array<std::int64_t, TensorMap::kMostRank>;

// In an interleaved tensor, an element of the first axis is a run of channels, and the runs are the last axis but one.
unsigned elementSize(const TensorMap& map) {
  return map.interleave != 0 ? 16 * map.interleave : sizeOf(kTensorElements[map.type].type);
}

// For im2col: the axis of the image that has this index among the corners and offsets.
unsigned imageAxis(const TensorMap& map, unsigned index) { return map.interleave != 0 ? index : index + 1; }

bool canReduce(AtomicOp op, Type type) {
  using enum Type;
  if (op == AtomicOp::Store) return true;
  if (op >= AtomicOp::Increment) return type == U32;
  if (op >= AtomicOp::And) return type == U32 || type == S32 || type == U64;
  return type >= U32 && (op == AtomicOp::Add ? type != S64 : type <= BF16);
}

// Visits the start of each run of elements that lie together in the tensor.
void forEachOfBox(const TensorMap& map, const Position& start, auto visit) {
  const unsigned first = map.interleave != 0 ? 0 : 1;
  for (Position at = start;;) {
    visit(at);
    unsigned axis = first;
    for (; axis <= map.lastAxis; at[axis] = start[axis], ++axis) {
      const bool isOfRuns = map.interleave != 0 && axis + 1 == map.lastAxis;
      if (!isOfRuns && (at[axis] += map.steps[axis]) < start[axis] + map.box[axis]) break;
    }
    if (axis > map.lastAxis) return;
  }
}

// The pixels run through the bounding box of one image after another.
void forEachPixel(const TensorBox& box, auto visit) {
  const TensorMap& map = box.map;
  const unsigned axes = map.lastAxis - 1;
  Position at = box.start;
  for (unsigned pixel = 0; pixel < map.pixels; ++pixel) {
    Position shifted = at;
    for (unsigned i = 0; i < axes; ++i) shifted[imageAxis(map, i)] += box.offsets[i];
    visit(shifted);
    unsigned i = 0;
    for (; i < axes; ++i) {
      const unsigned axis = imageAxis(map, i);
      if ((at[axis] += map.steps[axis]) <= std::int64_t{map.lastIndex[axis]} + map.upper[i]) break;
      at[axis] = map.lower[i];
    }
    if (i == axes) at[map.lastAxis] += map.steps[map.lastAxis];
  }
}

}  // namespace

std::optional<std::string> TensorBox::whyIllegal(const BulkForm& form) const {
  const auto isStep = [](unsigned step) { return step >= 1 && step <= 8; };
  const auto isSize = [](unsigned size) { return size >= 1 && size <= 256; };
  // A kernel may build one from zeros, field by field.
  if ((map.mark != TensorMap::kMark && (map.mark != 0 || map.address == 0)) || map.type >= kTensorElements.size() ||
      map.swizzle > 3 || map.interleave > 2 || map.lastAxis >= TensorMap::kMostRank ||
      !std::ranges::all_of(std::span(map.steps).first(map.lastAxis + 1), isStep) ||
      !std::ranges::all_of(std::span(map.box).first(map.lastAxis + 1), isSize))
    return "its operand is not a tensor map that cuTensorMapEncodeTiled() or cuTensorMapEncodeIm2col() has made";
  if (form.rank != map.lastAxis + 1)
    return fmt::format("it has {} coordinates, and its map has rank {}", form.rank, map.lastAxis + 1);
  if (form.byColumns != (map.pixels != 0)) return "only one of it and its map is im2col";
  if (start[0] * elementSize(map) % 16 != 0)
    return fmt::format("its first coordinate, {}, is not at a multiple of 16 bytes", start[0]);
  const auto isNegative = [](std::int64_t value) { return value < 0; };
  if (!form.toBarrier && (std::ranges::any_of(start, isNegative) || std::ranges::any_of(map.lower, isNegative)))
    return "it stores to a box that starts below 0";
  for (unsigned i = 0; form.byColumns && i + 1 < map.lastAxis; ++i) {
    const unsigned axis = imageAxis(map, i);
    if (start[axis] < map.lower[i] || start[axis] > std::int64_t{map.lastIndex[axis]} + map.upper[i])
      return fmt::format("its coordinate {} is outside the map's bounding box", start[axis]);
  }
  if (!canReduce(form.op, kTensorElements[map.type].type)) return "the map's type of element has no such reduction";
  return std::nullopt;
}

void TensorBox::describe(BulkCopy& copy, Address tile) const {
  copy.form.type = kTensorElements[map.type].type;
  copy.flushes = kTensorElements[map.type].flushes;
  // Each half of this is a NaN in every format.
  for (unsigned i = 0; i < copy.fill.size() && map.fill != 0; ++i) copy.fill[i] = i % 2 == 0 ? 0xf7 : 0x7f;
  const std::int64_t size = elementSize(map);
  const std::int64_t run = map.interleave != 0 ? size : size * map.box[0];
  const unsigned span = 16U << map.swizzle;
  const auto addRun = [&](const Position& at) {
    Address first = map.address;
    bool inside = true;
    for (unsigned axis = 1; axis <= map.lastAxis; ++axis) {
      inside = inside && at[axis] >= 0 && at[axis] <= map.lastIndex[axis];
      first += at[axis] * map.strides[axis - 1];
    }
    for (std::int64_t done = 0; done < run; done += 16) {
      const std::int64_t byte = at[0] * size + done;
      const auto valid = static_cast<std::uint32_t>(
          inside && byte >= 0 ? std::clamp<std::int64_t>((map.lastIndex[0] + std::int64_t{1}) * size - byte, 0, 16)
                              : 0);
      const Address staged = swizzled(tile + done, span);
      // A store is clipped only to whole pieces.
      if (copy.form.toBarrier) copy.pieces.push_back({staged, first + byte, 16, valid});
      if (!copy.form.toBarrier && valid != 0) copy.pieces.push_back({first + byte, staged, 16, 16});
    }
    tile += map.interleave != 0 ? run : std::max<std::int64_t>(run, span);
  };
  map.pixels != 0 ? forEachPixel(*this, addRun) : forEachOfBox(map, start, addRun);
}

}  // namespace heddle
