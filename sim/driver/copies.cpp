#include "driver/copies.h"

#include "driver/contexts.h"

namespace heddle::driver {
namespace {

// The runtime counts an array's width in texels, and the driver in bytes.
std::size_t texelOf(cudaArray_t array) {
  cudaChannelFormatDesc format{};
  return array != nullptr && cudaGetChannelDesc(&format, array) == cudaSuccess ? bytesPerTexel(format) : 1;
}

CUDA_MEMCPY3D boxOf(const CUDA_MEMCPY2D& plane) {
  const auto& [fromX, fromY, fromType, fromHost, fromDevice, fromArray, fromPitch, toX, toY, toType, toHost, toDevice,
               toArray, toPitch, width, height] = plane;
  return {fromX,          fromY,        0,     0,      fromType, fromHost, fromDevice, fromArray, nullptr, fromPitch,
          fromY + height, toX,          toY,   0,      0,        toType,   toHost,     toDevice,  toArray, nullptr,
          toPitch,        toY + height, width, height, 1};
}

template <bool Async>
cudaError_t copyBox(const CUDA_MEMCPY3D* copy, cudaStream_t stream) {
  const cudaMemcpy3DParms twin = twinOf(copy);
  return Async ? cudaMemcpy3DAsync(&twin, stream) : cudaMemcpy3D(&twin);
}

template <bool Async>
cudaError_t copyPlane(const CUDA_MEMCPY2D* copy, cudaStream_t stream) {
  if (copy == nullptr) return cudaErrorInvalidValue;
  const CUDA_MEMCPY3D box = boxOf(*copy);
  return copyBox<Async>(&box, stream);
}

template <bool Async, class Element>
cudaError_t fillRows(void* first, std::size_t pitch, Element value, std::size_t width, std::size_t height,
                     cudaStream_t stream) {
  if (width == 0 || height == 0) return cudaSuccess;
  if ((addressOf(first) | (height > 1 ? pitch : 0)) % sizeof value != 0) return cudaErrorInvalidValue;
  // The runtime's own is quicker, where all the bytes are alike.
  if (value == static_cast<Element>((value & 255) * 0x01010101U)) {
    width = sizeTimes(width, sizeof value);
    return Async ? cudaMemset2DAsync(first, pitch, value, width, height, stream)
                 : cudaMemset2D(first, pitch, value, width, height);
  }
  return api([&](const Call& call) {
    const cudaError_t error = fillElements(call, {first, pitch, value, sizeof value, width, height}, stream);
    const bool onHost = !inWindow(addressOf(first)) || isHostVisible(addressOf(first));
    return error == cudaSuccess && !Async && onHost ? call.synchronise(stream) : error;
  });
}

}  // namespace

cudaMemcpy3DParms twinOf(const CUDA_MEMCPY3D* copy) {
  if (copy == nullptr) return {.kind = static_cast<cudaMemcpyKind>(cudaMemcpyDefault + 1)};
  cudaMemcpy3DParms twin{.extent = {copy->WidthInBytes, copy->Height, copy->Depth}};
  const auto side = [&](CUmemorytype type, const void* host, Address device, CUarray given, cudaPos at,
                        std::size_t pitch, std::size_t height) {
    cudaArray_t array = type == CU_MEMORYTYPE_ARRAY ? as<cudaArray_t>(given) : nullptr;
    if (array != nullptr) twin.extent.width = copy->WidthInBytes / texelOf(array);
    at.x /= texelOf(array);
    void* first = array != nullptr ? nullptr : type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointerTo(device);
    return std::tuple(array, at,
                      cudaPitchedPtr{first, pitch != 0 ? pitch : copy->WidthInBytes, copy->WidthInBytes,
                                     height != 0 ? height : copy->Height});
  };
  std::tie(twin.srcArray, twin.srcPos, twin.srcPtr) =
      side(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcArray,
           {copy->srcXInBytes, copy->srcY, copy->srcZ}, copy->srcPitch, copy->srcHeight);
  std::tie(twin.dstArray, twin.dstPos, twin.dstPtr) =
      side(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstArray,
           {copy->dstXInBytes, copy->dstY, copy->dstZ}, copy->dstPitch, copy->dstHeight);
  const bool isUnified = copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED || copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  twin.kind = isUnified ? cudaMemcpyDefault
                        : static_cast<cudaMemcpyKind>((copy->srcMemoryType != CU_MEMORYTYPE_HOST ? 2 : 0) +
                                                      (copy->dstMemoryType != CU_MEMORYTYPE_HOST ? 1 : 0));
  return twin;
}

// A node has forgotten its arrays, and knows their bytes.
CUDA_MEMCPY3D twinOf(const cudaMemcpy3DParms& copy) {
  const auto typeOf = [&](int bit) {
    return copy.kind == cudaMemcpyDefault ? CU_MEMORYTYPE_UNIFIED
           : (copy.kind & bit) != 0       ? CU_MEMORYTYPE_DEVICE
                                          : CU_MEMORYTYPE_HOST;
  };
  const auto& [from, to] = std::tie(copy.srcPtr, copy.dstPtr);
  return {copy.srcPos.x,
          copy.srcPos.y,
          copy.srcPos.z,
          0,
          typeOf(2),
          from.ptr,
          addressOf(from.ptr),
          nullptr,
          nullptr,
          from.pitch,
          from.ysize,
          copy.dstPos.x,
          copy.dstPos.y,
          copy.dstPos.z,
          0,
          typeOf(1),
          to.ptr,
          addressOf(to.ptr),
          nullptr,
          nullptr,
          to.pitch,
          to.ysize,
          copy.extent.width,
          copy.extent.height,
          copy.extent.depth};
}

// The form that waits, and the one that takes a stream.
#define HEDDLE_TRANSFER(name, body, ...)                                      \
  HEDDLE_DRIVER(name, kContext, [](__VA_ARGS__) {                             \
    [[maybe_unused]] constexpr bool kAsync = false;                           \
    [[maybe_unused]] cudaStream_t stream = nullptr;                           \
    return body;                                                              \
  })                                                                          \
  HEDDLE_DRIVER(name##Async, kContext, [](__VA_ARGS__, cudaStream_t stream) { \
    constexpr bool kAsync = true;                                             \
    return body;                                                              \
  })
#define HEDDLE_EITHER(twin, ...) (kAsync ? twin##Async(__VA_ARGS__, stream) : twin(__VA_ARGS__))
#define HEDDLE_COPY(name, kind) \
  HEDDLE_TRANSFER(name, HEDDLE_EITHER(cudaMemcpy, to, from, size, kind), void* to, const void* from, std::size_t size)
#define HEDDLE_FILL(bits)                                                                                          \
  HEDDLE_TRANSFER(MemsetD##bits, fillRows<kAsync>(first, sizeTimes(count, sizeof value), value, count, 1, stream), \
                  void* first, std::uint##bits##_t value, std::size_t count)                                       \
  HEDDLE_TRANSFER(MemsetD2D##bits, fillRows<kAsync>(first, pitch, value, width, height, stream), void* first,      \
                  std::size_t pitch, std::uint##bits##_t value, std::size_t width, std::size_t height)

HEDDLE_COPY(Memcpy, cudaMemcpyDefault)
HEDDLE_COPY(MemcpyHtoD, cudaMemcpyHostToDevice)
HEDDLE_COPY(MemcpyDtoH, cudaMemcpyDeviceToHost)
HEDDLE_COPY(MemcpyDtoD, cudaMemcpyDeviceToDevice)
HEDDLE_TRANSFER(MemcpyPeer, HEDDLE_EITHER(cudaMemcpyPeer, to, deviceOf(toContext), from, deviceOf(fromContext), size),
                void* to, CUcontext toContext, const void* from, CUcontext fromContext, std::size_t size)
HEDDLE_TRANSFER(MemcpyHtoA, HEDDLE_EITHER(cudaMemcpyToArray, to, x, 0, from, size, cudaMemcpyHostToDevice),
                cudaArray_t to, std::size_t x, const void* from, std::size_t size)
HEDDLE_TRANSFER(MemcpyAtoH, HEDDLE_EITHER(cudaMemcpyFromArray, to, from, x, 0, size, cudaMemcpyDeviceToHost), void* to,
                cudaArray_t from, std::size_t x, std::size_t size)
HEDDLE_DRIVER(MemcpyDtoA, kContext, [](cudaArray_t to, std::size_t x, const void* from, std::size_t size) {
  return cudaMemcpyToArray(to, x, 0, from, size, cudaMemcpyDeviceToDevice);
})
HEDDLE_DRIVER(MemcpyAtoD, kContext, [](void* to, cudaArray_t from, std::size_t x, std::size_t size) {
  return cudaMemcpyFromArray(to, from, x, 0, size, cudaMemcpyDeviceToDevice);
})
HEDDLE_DRIVER(MemcpyAtoA, kContext,
              [](cudaArray_t to, std::size_t toX, cudaArray_t from, std::size_t fromX, std::size_t size) {
                return cudaMemcpyArrayToArray(to, toX, 0, from, fromX, 0, size);
              })
HEDDLE_TRANSFER(Memcpy2D, copyPlane<kAsync>(copy, stream), const CUDA_MEMCPY2D* copy)
HEDDLE_DRIVER(Memcpy2DUnaligned, kContext, kBodyOfMemcpy2D)
HEDDLE_TRANSFER(Memcpy3D, copyBox<kAsync>(copy, stream), const CUDA_MEMCPY3D* copy)
HEDDLE_TRANSFER(Memcpy3DPeer, copyBox<kAsync>(copy, stream), const CUDA_MEMCPY3D* copy)
HEDDLE_DRIVER(MemcpyBatchAsync_v2, kInit, cudaMemcpyBatchAsync)
HEDDLE_FILL(8)
HEDDLE_FILL(16)
HEDDLE_FILL(32)

}  // namespace heddle::driver
