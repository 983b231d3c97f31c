// Copies and fills. Each is a box of rows, between two pitched places.
#include <fmt/format.h>

#include <cstring>

#include "api/api.h"
#include "api/host_side.h"
#include "check/places.h"
#include "transfers/transfers.h"

using namespace heddle;

namespace {

struct Rows {
  Address address;
  std::size_t pitch = 0;
  std::size_t slicePitch = 0;
  const Array* array = nullptr;
  cudaPos inArray{};  // with x in bytes

  // Without a pitch, a run of bytes goes on from row to row.
  bool fitsArray(const cudaExtent& extent) const {
    if (pitch == 0)
      return inArray.x < array->pitch && sizePlus(sizePlus(sizeTimes(inArray.y, array->pitch), inArray.x),
                                                  extent.width) <= array->pitch * array->extent.height;
    return sizePlus(inArray.x, extent.width) <= pitch && sizePlus(inArray.y, extent.height) <= array->extent.height &&
           sizePlus(inArray.z, extent.depth) <= array->extent.depth;
  }

  Address at(std::size_t y, std::size_t z) const { return address + y * pitch + z * slicePitch; }
  cudaPitchedPtr pitched(const cudaExtent& extent) const {
    return {pointerTo(address), pitch, extent.width,
            pitch != 0 && slicePitch != 0 ? slicePitch / pitch : extent.height};
  }
};

template <class Visit>
void forEachRow(const cudaExtent& extent, Visit visit) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    for (std::size_t y = 0; y < extent.height; ++y) visit(y, z);
  }
}

bool leadsToDevice(cudaMemcpyKind kind) { return kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost; }
bool leadsFromDevice(cudaMemcpyKind kind) { return kind >= cudaMemcpyDeviceToHost; }
bool isEmpty(const cudaExtent& extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

Range spanOf(const Rows& rows, const cudaExtent& extent) {
  return {rows.address,
          sizePlus(sizePlus(sizeTimes(extent.height - 1, rows.pitch), sizeTimes(extent.depth - 1, rows.slicePitch)),
                   extent.width)};
}

// The rows of each rise, so one pass finds any two that meet.
bool overlap(const Rows& one, const Rows& other, const cudaExtent& extent) {
  if (one.address == other.address || !spanOf(one, extent).meets(spanOf(other, extent))) return false;
  const auto row = [&](const Rows& rows, std::size_t i) {
    return Range{rows.at(i % extent.height, i / extent.height), extent.width};
  };
  for (std::size_t i = 0, j = 0; std::max(i, j) < extent.height * extent.depth;
       ++(row(one, i).begin < row(other, j).begin ? i : j)) {
    if (row(one, i).meets(row(other, j))) return true;
  }
  return false;
}

cudaError_t checkRange(const Call& call, const Rows& rows, const cudaExtent& extent, bool mustBeOnDevice,
                       const char* role) {
  Allocations& allocations = call.device.allocations();
  if (extent.height > 1 && extent.width > rows.pitch) return cudaErrorInvalidPitchValue;
  if (extent.depth > 1 && rows.slicePitch == 0) return cudaErrorInvalidValue;
  const std::size_t size = spanOf(rows, extent).size;
  if (!inWindow(rows.address)) {
    if (size > kSpacious.size) return cudaErrorInvalidValue;
    if (const Allocation* registered = allocations.registeredAround(rows.address))
      return require(registered->holds(allocations.shadowed(rows.address), size));
    if (rows.address != 0 && !mustBeOnDevice) return cudaSuccess;
    return call.report(
        cudaErrorInvalidValue, Kind::InvalidPointer,
        {.message = fmt::format("the {} is {}", role, rows.address == 0 ? "a null pointer" : "not device memory")});
  }

  const Allocation* allocation = allocations.nearest(rows.address);
  if (allocation != nullptr && !allocation->freed && allocation->holds(rows.address, size)) {
    const std::uint64_t now = call.device.streams().issued();
    if (allocation->allows(rows.address, size, now)) return cudaSuccess;
    Finding finding{.message = fmt::format("the {} is {} from", role, countOf(size, "byte"))};
    describeStray(finding, *allocation, rows.address, now);
    // CUDA knows nothing of the pieces, so the call does not fail.
    return call.report(cudaSuccess, finding.kind, finding);
  }
  const bool stale = allocation != nullptr && allocation->freed;
  const Place place = placeOf(allocations, nullptr, rows.address);
  Finding finding{.message = fmt::format("the {} is {} from {}, {}", role, countOf(size, "byte"), place.text,
                                         stale ? "which has been freed" : "and does not fit"),
                  .variable = place.variable};
  if (place.madeAt) finding.related.push_back(*place.madeAt);
  return call.report(cudaErrorInvalidValue, stale ? Kind::UseAfterFree : Kind::OutOfBounds, finding);
}

// A GPU's runtime rejects these.
cudaError_t checkWritable(const Call& call, Range range) {
  const Address address = call.device.allocations().shadowed(range.begin);
  const Allocation* allocation = call.device.allocations().holding(address);
  if (allocation == nullptr ||
      !allocation->isReadOnly({address, range.size}, hostThread().device, call.device.streams().issued()))
    return cudaSuccess;
  Finding finding{.message = "the call would write to", .help = kReadOnlyHelp};
  placeOf(*allocation, address).appendTo(finding);
  finding.message += ", which the device may only read";
  return call.report(cudaErrorInvalidValue, Kind::InvalidPointer, finding);
}

// The host waits for all before the copy, and for its bytes to be staged, but not for them to land.
cudaError_t copyAndLag(const Call& call, cudaStream_t handle, Work work, std::uint64_t size) {
  constexpr std::uint64_t kSentWithItsCommand = 64 << 10;
  Stream& stream = *call.stream(handle);
  Agents& agents = call.device.agents();
  if (const cudaError_t error = call.mayUse(stream)) return error;
  const StreamPosition before = call.device.streams().frontOf(stream);
  work.issuedAt = call.stack();
  call.touch(stream, Effect::Writes);
  call.device.streams().enqueue(stream, std::move(work), call.device.threads().release());
  const auto [position, copy] = std::pair{stream.position, stream.last};
  agents.await(before);
  agents.runThrough(position);
  copy->landsLate = size > kSentWithItsCommand;
  agents.noteLagging(copy);
  call.device.flushOutput();
  return cudaSuccess;
}

cudaError_t copy(const Call& call, Rows to, Rows from, cudaExtent extent, cudaMemcpyKind kind, cudaStream_t handle,
                 bool async) {
  if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (isEmpty(extent)) return cudaSuccess;
  for (const Rows& rows : {to, from}) {
    if (rows.array != nullptr && !rows.fitsArray(extent)) return cudaErrorInvalidValue;
    if (extent.height == 1 && rows.pitch != 0 && rows.pitch < extent.width) return cudaErrorInvalidValue;
  }
  if ((to.array != nullptr && !leadsToDevice(kind)) || (from.array != nullptr && !leadsFromDevice(kind)))
    return cudaErrorInvalidMemcpyDirection;
  const bool bothOnDevice = kind == cudaMemcpyDeviceToDevice;
  if (const cudaError_t error =
          checkRange(call, to, extent, bothOnDevice || kind == cudaMemcpyHostToDevice, "copy's destination"))
    return error;
  if (const cudaError_t error =
          checkRange(call, from, extent, bothOnDevice || kind == cudaMemcpyDeviceToHost, "copy's source"))
    return error;
  if (const cudaError_t error = checkWritable(call, spanOf(to, extent))) return error;
  const Stream* stream = call.stream(handle);
  if (stream == nullptr) return cudaErrorInvalidResourceHandle;
  const HostSide target(call, spanOf(to, extent), "copy's destination");
  std::optional<HostSide> source(std::in_place, call, spanOf(from, extent), "copy's source");
  if (!target.isValid() || !source->isValid()) return cudaSuccess;
  const auto onDevice = [](const Rows& rows) { return inWindow(rows.address) && !isHostVisible(rows.address); };
  const auto isPageable = [&](const Rows& rows) { return !inWindow(call.device.allocations().shadowed(rows.address)); };
  const auto onHost = [&](const Rows& rows) {
    const Allocation* allocation = call.device.allocations().holding(call.device.allocations().shadowed(rows.address));
    return allocation == nullptr || allocation->kind == MemoryKind::Pinned ||
           allocation->kind == MemoryKind::Registered;
  };
  const bool waits = !stream->captures() &&
                     (async ? isPageable(to) || (onHost(to) && onHost(from)) : !onDevice(to) || !onDevice(from));
  const bool lags = waits && onDevice(to) && isPageable(from);
  if (overlap(to, from, extent)) {
    call.report(cudaSuccess, Kind::ApiMisuse,
                {.message = "the copy's source and destination overlap, so its result is undefined",
                 .help = "copy through another buffer"});
  }

  // Pageable memory is staged at once, so the host may reuse it as soon as the call returns.
  std::shared_ptr<std::vector<unsigned char>> staged;
  if (!waits && !stream->captures() && isPageable(from)) {
    staged = std::make_shared<std::vector<unsigned char>>();
    forEachRow(extent, [&](std::size_t y, std::size_t z) {
      staged->insert(staged->end(), pointerTo(from.at(y, z)), pointerTo(from.at(y, z) + extent.width));
    });
    from = {addressOf(staged->data()), extent.width, extent.width * extent.height};
    source.reset();
  }
  const auto run = [&device = call.device, to, from, extent, staged, target, source] {
    if (!target.isStillValid(device) || (source && !source->isStillValid(device))) return;
    forEachRow(extent,
               [&](std::size_t y, std::size_t z) { Transfers(device).copy(to.at(y, z), from.at(y, z), extent.width); });
  };
  const cudaMemcpy3DParms described{
      .srcPtr = from.pitched(extent), .dstPtr = to.pitched(extent), .extent = extent, .kind = kind};
  Work work{"copy", {}, run, cudaGraphNodeTypeMemcpy, described};
  if (lags) return copyAndLag(call, handle, std::move(work), extent.width * extent.height * extent.depth);
  const cudaError_t error = call.enqueue(handle, std::move(work));
  return error == cudaSuccess && waits ? call.synchronise(handle) : error;
}

cudaError_t fill(const Call& call, Rows to, int value, cudaExtent extent, cudaStream_t handle, bool async) {
  if (isEmpty(extent)) return cudaSuccess;
  if (extent.depth > 1 && sizeTimes(extent.height, to.pitch) > to.slicePitch) return cudaErrorInvalidValue;
  if (checkRange(call, to, extent, true, "memset's destination") != cudaSuccess ||
      checkWritable(call, spanOf(to, extent)) != cudaSuccess)
    return cudaErrorInvalidValue;
  const bool idle = call.device.streams().waiting() == 0 && call.stream(handle) != nullptr &&
                    call.device.operations().allPrecede(call.device.streams().frontOf(*call.stream(handle)).after);
  const auto run = [&device = call.device, to, value, extent] {
    forEachRow(extent, [&](std::size_t y, std::size_t z) { Transfers(device).fill(to.at(y, z), value, extent.width); });
  };
  const cudaMemsetParams described{pointerTo(to.address), to.pitch, value & 255U, 1, extent.width, extent.height};
  const cudaError_t error = call.enqueue(handle, {"memset", {}, run, cudaGraphNodeTypeMemset, described});
  if (async || error != cudaSuccess) return error;
  if (!inWindow(to.address) || isHostVisible(to.address)) return call.synchronise(handle);
  if (idle)
    call.device.agents().tryThrough(
        call.device.streams().everything());  // as an idle GPU would, though the host is not ordered after it
  return cudaSuccess;
}

// An array's positions and widths are in texels, and a pointer's in bytes.
cudaError_t copy3D(const Call& call, const cudaMemcpy3DParms* parameters, cudaStream_t stream, bool async) {
  if (parameters == nullptr) return cudaErrorInvalidValue;
  const auto& arrays = call.device.execution().arrays;
  std::set<std::size_t> texels;
  for (cudaArray_t handle : {parameters->srcArray, parameters->dstArray}) {
    if (const std::shared_ptr<Array> array = arrays.find(handle)) texels.insert(bytesPerTexel(array->format));
  }
  const std::size_t texel = texels.empty() ? 1 : *texels.begin();
  const cudaExtent extent{sizeTimes(parameters->extent.width, texel), parameters->extent.height,
                          parameters->extent.depth};
  cudaError_t error = require(texels.size() <= 1);
  const auto rowsOf = [&](cudaArray_t handle, const cudaPitchedPtr& pointer, const cudaPos& at) {
    const Array* array = arrays.find(handle).get();
    const std::size_t x = array != nullptr ? sizeTimes(at.x, texel) : at.x;
    Rows rows = array != nullptr
                    ? Rows{array->base, array->pitch, array->pitch * array->extent.height, array, {x, at.y, at.z}}
                    : Rows{addressOf(pointer.ptr), pointer.pitch, sizeTimes(pointer.pitch, pointer.ysize)};
    rows.address = rows.at(at.y, at.z) + x;
    if (array != nullptr ? pointer.ptr != nullptr
                         : extent.height > 1 && extent.width <= pointer.pitch && x > pointer.pitch - extent.width)
      error = cudaErrorInvalidValue;
    if (array == nullptr && extent.depth > 1 && pointer.ysize != 0 && extent.height > pointer.ysize)
      error = cudaErrorInvalidPitchValue;
    return rows;
  };
  const Rows to = rowsOf(parameters->dstArray, parameters->dstPtr, parameters->dstPos);
  const Rows from = rowsOf(parameters->srcArray, parameters->srcPtr, parameters->srcPos);
  return error != cudaSuccess ? error : copy(call, to, from, extent, parameters->kind, stream, async);
}

// The form that takes no stream comes between the earlier and the later work of both devices' legacy streams.
template <class Copy>
cudaError_t betweenPeers(const Call& call, int to, int from, bool async, Copy copy) {
  if (!call.hasDevice(to) || !call.hasDevice(from)) return cudaErrorInvalidDevice;
  Streams& streams = call.device.streams();
  Stream& own = *call.stream(nullptr);
  std::vector<Stream*> others;
  for (const std::uint32_t device : {to, from}) {
    if (!async && device != own.device) others.push_back(&streams.legacy(device));
  }
  for (const Stream* other : others) {
    call.touch(*other, Effect::Writes);
    streams.waitFor(own, streams.frontOf(*other));
  }
  const cudaError_t error = copy();
  for (Stream* other : others) streams.waitFor(*other, own.position);
  return error;
}

cudaError_t copyToPeer(const Call& call, const cudaMemcpy3DPeerParms* peer, cudaStream_t stream, bool async) {
  if (peer == nullptr) return cudaErrorInvalidValue;
  const cudaMemcpy3DParms own{peer->srcArray, peer->srcPos, peer->srcPtr, peer->dstArray,
                              peer->dstPos,   peer->dstPtr, peer->extent, cudaMemcpyDeviceToDevice};
  return betweenPeers(call, peer->dstDevice, peer->srcDevice, async, [&] { return copy3D(call, &own, stream, async); });
}

Rows inArray(const Call& call, cudaArray_const_t handle, std::size_t x, std::size_t y, bool isRun = false) {
  const Array* array = call.device.execution().arrays.find(handle).get();
  return array != nullptr ? Rows{array->base + y * array->pitch + x, isRun ? 0 : array->pitch, 0, array, {x, y, 0}}
                          : Rows{0};
}

cudaError_t copySymbol(const Call& call, const void* symbol, const void* other, std::size_t size, std::size_t offset,
                       cudaMemcpyKind kind, bool toSymbol, cudaStream_t stream, bool async) {
  const Variable* variable = call.device.modules().variableFor(symbol);
  if (variable == nullptr)
    return call.report(cudaErrorInvalidSymbol, Kind::InvalidPointer,
                       {.message = "the symbol is not a __device__ or __constant__ variable",
                        .help = "pass the variable itself, not its address or its name"});
  // The runtime rejects this cleanly, and programs probe for it.
  if (offset > variable->size || size > variable->size - offset) return cudaErrorInvalidValue;
  if (toSymbol ? !leadsToDevice(kind) : !leadsFromDevice(kind)) return cudaErrorInvalidMemcpyDirection;
  const Rows own{variable->address + offset};
  return copy(call, toSymbol ? own : Rows{addressOf(other)}, toSymbol ? Rows{addressOf(other)} : own, {size, 1, 1},
              kind, stream, async);
}

}  // namespace

cudaError_t heddle::fillElements(const Call& call, const cudaMemsetParams& fill, cudaStream_t stream) {
  const Rows to{addressOf(fill.dst), fill.pitch};
  const cudaExtent extent{sizeTimes(fill.width, fill.elementSize), fill.height, 1};
  if (!std::has_single_bit(fill.elementSize) || fill.elementSize > 4 || isEmpty(extent) ||
      (to.address | (fill.height > 1 ? to.pitch : 0)) % fill.elementSize != 0)
    return cudaErrorInvalidValue;
  if (const cudaError_t error = checkRange(call, to, extent, true, "memset's destination")) return error;
  if (const cudaError_t error = checkWritable(call, spanOf(to, extent))) return error;
  const auto run = [&device = call.device, to, extent, fill] {
    std::vector<unsigned char> row(extent.width);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = fill.value >> i % fill.elementSize * 8;
    forEachRow(extent, [&](std::size_t y, std::size_t) {
      Transfers(device).copy(to.at(y, 0), addressOf(row.data()), row.size());
    });
  };
  return call.enqueue(stream, {"memset", {}, run, cudaGraphNodeTypeMemset, fill});
}

// Each of these has a form that waits and one that takes a stream.
#define HEDDLE_BOTH_FORMS(name, body, ...)                                                      \
  cudaError_t name(__VA_ARGS__) {                                                               \
    return api([&, stream = cudaStream_t{}, async = false](const Call& call) { return body; }); \
  }                                                                                             \
  cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) {                                   \
    return api([&, async = true](const Call& call) { return body; });                           \
  }

HEDDLE_BOTH_FORMS(cudaMemcpy, copy(call, {addressOf(to)}, {addressOf(from)}, {size, 1, 1}, kind, stream, async),
                  void* to, const void* from, size_t size, cudaMemcpyKind kind)
HEDDLE_BOTH_FORMS(cudaMemcpy2D,
                  copy(call, {addressOf(to), toPitch}, {addressOf(from), fromPitch}, {width, height, 1}, kind, stream,
                       async),
                  void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                  cudaMemcpyKind kind)
HEDDLE_BOTH_FORMS(cudaMemcpy3D, copy3D(call, copy, stream, async), const cudaMemcpy3DParms* copy)
HEDDLE_BOTH_FORMS(cudaMemset, fill(call, {addressOf(to)}, value, {size, 1, 1}, stream, async), void* to, int value,
                  size_t size)
HEDDLE_BOTH_FORMS(cudaMemset2D, fill(call, {addressOf(to), pitch}, value, {width, height, 1}, stream, async), void* to,
                  size_t pitch, int value, size_t width, size_t height)
HEDDLE_BOTH_FORMS(cudaMemset3D,
                  fill(call, {addressOf(to.ptr), to.pitch, sizeTimes(to.pitch, to.ysize)}, value, extent, stream,
                       async),
                  cudaPitchedPtr to, int value, cudaExtent extent)
HEDDLE_BOTH_FORMS(cudaMemcpyToSymbol, copySymbol(call, symbol, from, size, offset, kind, true, stream, async),
                  const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind)
HEDDLE_BOTH_FORMS(cudaMemcpyFromSymbol, copySymbol(call, symbol, to, size, offset, kind, false, stream, async),
                  void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind)

HEDDLE_BOTH_FORMS(cudaMemcpyPeer,
                  betweenPeers(call, toDevice, fromDevice, async,
                               [&] {
                                 return copy(call, {addressOf(to)}, {addressOf(from)}, {size, 1, 1},
                                             cudaMemcpyDeviceToDevice, stream, async);
                               }),
                  void* to, int toDevice, const void* from, int fromDevice, size_t size)

HEDDLE_BOTH_FORMS(cudaMemcpy2DToArray,
                  copy(call, inArray(call, to, x, y), {addressOf(from), pitch}, {width, height, 1}, kind, stream,
                       async),
                  cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
                  cudaMemcpyKind kind)
HEDDLE_BOTH_FORMS(cudaMemcpy2DFromArray,
                  copy(call, {addressOf(to), pitch}, inArray(call, from, x, y), {width, height, 1}, kind, stream,
                       async),
                  void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
                  cudaMemcpyKind kind)

HEDDLE_BOTH_FORMS(cudaMemcpyToArray,
                  copy(call, inArray(call, to, x, y, true), {addressOf(from)}, {size, 1, 1}, kind, stream, async),
                  cudaArray_t to, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind kind)
HEDDLE_BOTH_FORMS(cudaMemcpyFromArray,
                  copy(call, {addressOf(to)}, inArray(call, from, x, y, true), {size, 1, 1}, kind, stream, async),
                  void* to, cudaArray_const_t from, size_t x, size_t y, size_t size, cudaMemcpyKind kind)
HEDDLE_BOTH_FORMS(cudaMemcpy3DPeer, copyToPeer(call, copy, stream, async), const cudaMemcpy3DPeerParms* copy)

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t fromX,
                                     size_t fromY, size_t width, size_t height, cudaMemcpyKind kind) {
  return api([&](const Call& call) {
    return copy(call, inArray(call, to, toX, toY), inArray(call, from, fromX, fromY), {width, height, 1}, kind, nullptr,
                false);
  });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t fromX,
                                   size_t fromY, size_t size, cudaMemcpyKind kind) {
  return api([&](const Call& call) {
    return copy(call, inArray(call, to, toX, toY, true), inArray(call, from, fromX, fromY, true), {size, 1, 1}, kind,
                nullptr, false);
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&](const Call& call) {
    const Variable* variable = call.device.modules().variableFor(symbol);
    return variable != nullptr ? give(pointer, pointerTo(variable->address)) : cudaErrorInvalidSymbol;
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api([&](const Call& call) {
    const Variable* variable = call.device.modules().variableFor(symbol);
    return variable != nullptr ? give(size, variable->size) : cudaErrorInvalidSymbol;
  });
}
