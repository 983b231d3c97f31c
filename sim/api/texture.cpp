// Arrays, texture objects and surface objects.
#include "api/api.h"

using namespace heddle;

namespace {

bool isValid(const cudaChannelFormatDesc& format) {
  const std::size_t components = format.x > 0 ? 8 * bytesPerTexel(format) / format.x : 0;
  return (format.x == 16 || format.x == 32 || (format.x == 8 && format.f != cudaChannelFormatKindFloat)) &&
         (components == 1 || components == 2 || components == 4);
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return api([&](const Call& call) {
    if (format == nullptr || !isValid(*format)) return cudaErrorInvalidChannelDescriptor;
    if (extent.width == 0 || std::max({extent.width, extent.height, extent.depth}) > 131072)
      return cudaErrorInvalidValue;
    if ((flags & cudaArrayCubemap) != 0 &&
        (extent.width != extent.height || extent.depth % 6 != 0 || extent.depth == 0))
      return cudaErrorInvalidValue;
    Array made{0,
               *format,
               {extent.width, std::max<std::size_t>(extent.height, 1), std::max<std::size_t>(extent.depth, 1)},
               extent.width * bytesPerTexel(*format),
               extent,
               flags};
    void* memory = nullptr;
    if (const cudaError_t error =
            allocate(call, &memory, made.pitch * made.extent.height * made.extent.depth, MemoryKind::Array))
      return error;
    made.base = addressOf(memory);
    return give(array, call.device.state().arrays.add<cudaArray_t>(std::make_shared<Array>(made)));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return api([&](const Call& call) {
    const std::shared_ptr<Array> own = call.device.state().arrays.find(array);
    if (!own) return cudaErrorInvalidResourceHandle;
    give(format, own->format);
    give(extent, own->asked);
    give(flags, own->flags);
    return cudaSuccess;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return cudaArrayGetInfo(format, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&](const Call& call) {
    const std::shared_ptr<Array> own = call.device.state().arrays.find(array);
    if (!own) return require(array == nullptr);
    call.device.drain();
    Allocation& allocation = *call.device.allocations().holding(own->base);
    allocation.freedAt = call.stack();
    call.device.allocations().release(allocation);
    return require(call.device.state().arrays.remove(array));
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* description, const cudaResourceViewDesc* /*view*/) {
  return api([&](const Call& call) {
    if (resource == nullptr || description == nullptr) return cudaErrorInvalidValue;
    if (description->seamlessCubemap != 0) refuse("cannot simulate seamless cubemaps");
    Texture made{{}, *description};
    if (resource->resType == cudaResourceTypeArray) {
      const std::shared_ptr<Array> array = call.device.state().arrays.find(resource->res.array.array);
      if (!array) return cudaErrorInvalidResourceHandle;
      made.texels = *array;
    } else if (resource->resType == cudaResourceTypePitch2D) {
      const auto& pitched = resource->res.pitch2D;
      made.texels = {addressOf(pitched.devPtr), pitched.desc, {pitched.width, pitched.height, 1}, pitched.pitchInBytes};
    } else if (const auto& linear = resource->res.linear; isValid(linear.desc)) {
      made.texels = {addressOf(linear.devPtr), linear.desc, {linear.sizeInBytes / bytesPerTexel(linear.desc), 1, 1}, 0};
    }
    if (!isValid(made.texels.format)) return cudaErrorInvalidChannelDescriptor;
    if (!inWindow(made.texels.base) || made.texels.extent.width == 0 || made.texels.extent.height == 0)
      return cudaErrorInvalidValue;
    if (description->filterMode == cudaFilterModeLinear && !made.yieldsFloats()) return cudaErrorInvalidFilterSetting;
    return give(texture, call.device.state().textures.add<cudaTextureObject_t>(std::make_shared<Texture>(made)));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return api([&](const Call& call) {
    call.device.streams().runAll();  // waiting kernels may still use it
    return require(call.device.state().textures.remove(texture) || texture == 0);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return api([&](const Call& call) {
    if (resource == nullptr || resource->resType != cudaResourceTypeArray) return cudaErrorInvalidValue;
    const std::shared_ptr<Array> array = call.device.state().arrays.find(resource->res.array.array);
    return array ? give(surface, call.device.state().surfaces.add<cudaSurfaceObject_t>(array))
                 : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return api([&](const Call& call) {
    call.device.streams().runAll();  // as for a texture
    return require(call.device.state().surfaces.remove(surface) || surface == 0);
  });
}
