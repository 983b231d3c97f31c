// Arrays, texture objects and surface objects.
#include "api/api.h"

using namespace heddle;

namespace {

bool isValid(const cudaChannelFormatDesc& format) {
  if (format.f == cudaChannelFormatKindNV12 || format.f > cudaChannelFormatKindSignedNormalized16X4)
    refuse("cannot simulate planar, packed or block-compressed texels");
  const std::size_t components = format.x > 0 ? 8 * bytesPerTexel(format) / format.x : 0;
  const auto bits = [&](std::size_t channel) { return channel < components ? format.x : 0; };
  return format.y == bits(1) && format.z == bits(2) && format.w == bits(3) &&
         (format.x == 16 || format.x == 32 || (format.x == 8 && format.f != cudaChannelFormatKindFloat)) &&
         (components == 1 || components == 2 || components == 4);
}

bool isValidShape(const cudaExtent& extent, unsigned flags) {
  const auto [width, height, depth] = extent;
  const bool isLayered = (flags & cudaArrayLayered) != 0;
  if (width == 0 || flags > 255 || ((flags & cudaArrayTextureGather) != 0 && (height == 0 || depth != 0))) return false;
  if ((flags & cudaArrayCubemap) != 0)
    return width == height && width <= 32768 &&
           (isLayered ? depth != 0 && depth % 6 == 0 && depth <= 6 * std::size_t{2046} : depth == 6);
  if (isLayered) return std::max(width, height) <= 32768 && depth != 0 && depth <= 2048;
  if (depth == 0) return width <= 131072 && height <= 65536;
  return height != 0 &&
         (std::max({width, height, depth}) <= 16384 || (std::max(width, height) <= 8192 && depth <= 32768));
}

// The kinds that name their own width are integers that are always read as fractions.
void spellOutKind(Texture& texture) {
  cudaChannelFormatKind& kind = texture.texels.format.f;
  if (kind < cudaChannelFormatKindUnsignedNormalized8X1) return;
  kind = kind < cudaChannelFormatKindSignedNormalized8X1 ? cudaChannelFormatKindUnsigned : cudaChannelFormatKindSigned;
  texture.description.readMode = cudaReadModeNormalizedFloat;
  for (Array& level : texture.levels) level.format.f = kind;
}

template <class Body>
cudaError_t withTexture(cudaTextureObject_t handle, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<Texture> texture = call.device.execution().textures.find(handle);
    return texture ? body(*texture) : cudaErrorInvalidValue;
  });
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return api([&](const Call& call) {
    if (format == nullptr || !isValid(*format)) return cudaErrorInvalidChannelDescriptor;
    if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0)
      refuse("cannot simulate sparse arrays, or deferred mapping");
    if (!isValidShape(extent, flags)) return cudaErrorInvalidValue;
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
    return give(array, call.device.execution().arrays.add<cudaArray_t>(std::make_shared<Array>(made)));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return api([&](const Call& call) {
    const std::shared_ptr<Array> own = call.device.execution().arrays.find(array);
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
    const std::shared_ptr<Array> own = call.device.execution().arrays.find(array);
    if (!own) return require(array == nullptr);
    if (const cudaError_t error = call.mayActAtOnce()) return error;
    call.drain();
    Allocation& allocation = *call.device.allocations().holding(own->base);
    allocation.freedAt = call.stack();
    call.device.allocations().release(allocation);
    return require(call.device.execution().arrays.remove(array));
  });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap, const cudaChannelFormatDesc* format,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return api([&](const Call& call) {
    const bool hasLayers = (flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
    const auto halved = [](std::size_t size) { return size > 1 ? size / 2 : size; };
    const unsigned most = std::bit_width(std::max({extent.width, extent.height, hasLayers ? 1 : extent.depth}));
    const auto made = std::make_shared<Mipmap>();
    while (made->levels.empty() || made->levels.size() < std::min(levels, most)) {
      if (const cudaError_t error = cudaMalloc3DArray(&made->levels.emplace_back(), format, extent, flags))
        return error;
      extent = {halved(extent.width), halved(extent.height), hasLayers ? extent.depth : halved(extent.depth)};
    }
    return give(mipmap, call.device.execution().mipmaps.add<cudaMipmappedArray_t>(made));
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap, unsigned level) {
  return api([&](const Call& call) {
    const std::shared_ptr<Mipmap> own = call.device.execution().mipmaps.find(mipmap);
    if (!own) return cudaErrorInvalidResourceHandle;
    return level < own->levels.size() ? give(array, own->levels[level]) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  return api([&](const Call& call) {
    const std::shared_ptr<Mipmap> own = call.device.execution().mipmaps.find(mipmap);
    if (!own) return require(mipmap == nullptr);
    std::ranges::for_each(own->levels, cudaFreeArray);
    return require(call.device.execution().mipmaps.remove(mipmap));
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* description, const cudaResourceViewDesc* view) {
  return api([&](const Call& call) {
    if (resource == nullptr || description == nullptr || resource->resType > cudaResourceTypePitch2D)
      return cudaErrorInvalidValue;
    if (description->seamlessCubemap != 0) refuse("cannot simulate seamless cubemaps");
    if (view != nullptr) refuse("cannot simulate a texture's resource view");
    Texture made{{}, *description, *resource};
    if (resource->resType == cudaResourceTypeMipmappedArray) {
      const std::shared_ptr<Mipmap> mipmap = call.device.execution().mipmaps.find(resource->res.mipmap.mipmap);
      if (!mipmap) return cudaErrorInvalidResourceHandle;
      for (cudaArray_t level : mipmap->levels) {
        const std::shared_ptr<Array> array = call.device.execution().arrays.find(level);
        if (!array) return cudaErrorInvalidResourceHandle;
        made.levels.push_back(*array);
      }
      made.texels = made.levels[0];
      made.description.normalizedCoords = 1;
    } else if (resource->resType == cudaResourceTypeArray) {
      const std::shared_ptr<Array> array = call.device.execution().arrays.find(resource->res.array.array);
      if (!array) return cudaErrorInvalidResourceHandle;
      made.texels = *array;
    } else if (resource->resType == cudaResourceTypePitch2D) {
      const auto& pitched = resource->res.pitch2D;
      made.texels = {addressOf(pitched.devPtr), pitched.desc, {pitched.width, pitched.height, 1}, pitched.pitchInBytes};
    } else if (const auto& linear = resource->res.linear; isValid(linear.desc)) {
      made.texels = {addressOf(linear.devPtr), linear.desc, {linear.sizeInBytes / bytesPerTexel(linear.desc), 1, 1}, 0};
    }
    if (!isValid(made.texels.format)) return cudaErrorInvalidChannelDescriptor;
    spellOutKind(made);
    if (!inWindow(made.texels.base) || made.texels.extent.width == 0 || made.texels.extent.height == 0)
      return cudaErrorInvalidValue;
    if (resource->resType >= cudaResourceTypeLinear && (made.texels.base % 512 != 0 || made.texels.pitch % 32 != 0))
      return cudaErrorInvalidValue;
    if (description->readMode == cudaReadModeNormalizedFloat && made.texels.format.x == 32 &&
        made.texels.format.f != cudaChannelFormatKindFloat)
      return cudaErrorInvalidNormSetting;
    if (description->filterMode == cudaFilterModeLinear && !made.yieldsFloats()) return cudaErrorInvalidFilterSetting;
    return give(texture, call.device.execution().textures.add<cudaTextureObject_t>(std::make_shared<Texture>(made)));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return api([&](const Call& call) {
    call.device.agents().tryThrough(call.device.streams().everything());  // waiting kernels may still use it
    return require(call.device.execution().textures.remove(texture) || texture == 0);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return api([&](const Call& call) {
    if (resource == nullptr || resource->resType != cudaResourceTypeArray) return cudaErrorInvalidValue;
    const std::shared_ptr<Array> array = call.device.execution().arrays.find(resource->res.array.array);
    return array ? give(surface, call.device.execution().surfaces.add<cudaSurfaceObject_t>(
                                     std::make_shared<Surface>(Surface{*array, *resource})))
                 : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return api([&](const Call& call) {
    call.device.agents().tryThrough(call.device.streams().everything());  // as for a texture
    return require(call.device.execution().surfaces.remove(surface) || surface == 0);
  });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return withTexture(texture, [&](const Texture& own) { return give(resource, own.resource); });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* description, cudaTextureObject_t texture) {
  return withTexture(texture, [&](const Texture& own) { return give(description, own.description); });
}

// No texture has a view.
cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* /*view*/, cudaTextureObject_t texture) {
  return withTexture(texture, [](const Texture&) { return cudaErrorInvalidValue; });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  return api([&](const Call& call) {
    const std::shared_ptr<Surface> own = call.device.execution().surfaces.find(surface);
    return own ? give(resource, own->resource) : cudaErrorInvalidValue;
  });
}
