// Arrays, textures and surfaces.
#include "driver/entry.h"

namespace heddle::driver {
namespace {

struct Channel {
  CUarray_format format;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr std::array kChannels{Channel{CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
                               Channel{CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
                               Channel{CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
                               Channel{CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
                               Channel{CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
                               Channel{CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
                               Channel{CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
                               Channel{CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32}};

cudaChannelFormatDesc channelsOf(CUarray_format format, unsigned count) {
  const auto* own = std::ranges::find(kChannels, format, &Channel::format);
  if (own == kChannels.end() && format > CU_AD_FORMAT_FLOAT)
    refuse("cannot simulate compressed, planar or normalised texels, which the program asks for");
  if (own == kChannels.end() || count > 4) return {};
  const auto bits = [&](unsigned channel) { return channel < count ? own->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), own->kind};
}

template <class Make>
cudaError_t withShape(const CUDA_ARRAY3D_DESCRIPTOR* shape, Make make) {
  if (shape == nullptr) return cudaErrorInvalidValue;
  const cudaChannelFormatDesc channels = channelsOf(shape->Format, shape->NumChannels);
  return make(&channels, cudaExtent{shape->Width, shape->Height, shape->Depth}, shape->Flags);
}

cudaError_t createArray(cudaArray_t* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return withShape(shape, [&](auto... parts) { return cudaMalloc3DArray(array, parts...); });
}

cudaError_t giveShape(CUDA_ARRAY3D_DESCRIPTOR* shape, cudaArray_t array) {
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;
  if (const cudaError_t error = cudaArrayGetInfo(&channels, &extent, &flags, array)) return error;
  const auto* own = std::ranges::find_if(
      kChannels, [&](const Channel& one) { return one.kind == channels.f && one.bits == channels.x; });
  const auto count = static_cast<unsigned>(8 * bytesPerTexel(channels) / channels.x);
  return give(shape, CUDA_ARRAY3D_DESCRIPTOR{extent.width, extent.height, extent.depth, own->format, count, flags});
}

cudaResourceDesc resourceFor(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc twin{static_cast<cudaResourceType>(resource.resType)};
  const auto& [first, format, count, width, height, pitch] = resource.res.pitch2D;
  if (resource.resType <= CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    twin.res.array.array = as<cudaArray_t>(resource.res.array.hArray);
  } else {
    twin.res.pitch2D = {pointerTo(first), channelsOf(format, count), width, height,
                        pitch};  // a linear one is the start of this
  }
  return twin;
}

cudaChannelFormatDesc channelsOf(const cudaResourceDesc& resource) {
  if (resource.resType > cudaResourceTypeMipmappedArray) return resource.res.linear.desc;
  cudaArray_t array = resource.res.array.array;
  if (resource.resType == cudaResourceTypeMipmappedArray)
    cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, 0);
  cudaChannelFormatDesc channels{};
  cudaGetChannelDesc(&channels, array);
  return channels;
}

cudaError_t createTexture(cudaTextureObject_t* texture, const CUDA_RESOURCE_DESC* resource,
                          const CUDA_TEXTURE_DESC* given, const cudaResourceViewDesc* view) {
  if (resource == nullptr || given == nullptr) return cudaErrorInvalidValue;
  const cudaResourceDesc texels = resourceFor(*resource);
  const cudaChannelFormatDesc channels = channelsOf(texels);
  const auto has = [&](unsigned flag) { return (given->flags & flag) != 0 ? 1 : 0; };
  const bool normalises =
      has(CU_TRSF_READ_AS_INTEGER) == 0 && channels.f != cudaChannelFormatKindFloat && channels.x < 32;
  cudaTextureDesc twin{.filterMode = as<cudaTextureFilterMode>(given->filterMode),
                       .readMode = normalises ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                       .sRGB = has(CU_TRSF_SRGB),
                       .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
                       .maxAnisotropy = given->maxAnisotropy,
                       .mipmapFilterMode = as<cudaTextureFilterMode>(given->mipmapFilterMode),
                       .mipmapLevelBias = given->mipmapLevelBias,
                       .minMipmapLevelClamp = given->minMipmapLevelClamp,
                       .maxMipmapLevelClamp = given->maxMipmapLevelClamp,
                       .disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
                       .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
  std::ranges::transform(given->addressMode, twin.addressMode, as<cudaTextureAddressMode, CUaddress_mode>);
  std::ranges::copy(given->borderColor, twin.borderColor);
  return cudaCreateTextureObject(texture, &texels, &twin, view);
}

}  // namespace

HEDDLE_DRIVER(Array3DCreate, kContext, createArray)
HEDDLE_DRIVER(ArrayCreate, kContext, [](cudaArray_t* array, const CUDA_ARRAY_DESCRIPTOR* flat) {
  if (flat == nullptr) return cudaErrorInvalidValue;
  const CUDA_ARRAY3D_DESCRIPTOR shape{flat->Width, flat->Height, 0, flat->Format, flat->NumChannels};
  return createArray(array, &shape);
})
HEDDLE_DRIVER(ArrayDestroy, kContext, [](cudaArray_t array) {
  return array != nullptr ? cudaFreeArray(array) : cudaErrorInvalidResourceHandle;
})
HEDDLE_DRIVER(Array3DGetDescriptor, kContext, giveShape)
HEDDLE_DRIVER(ArrayGetDescriptor, kContext, [](CUDA_ARRAY_DESCRIPTOR* flat, cudaArray_t array) {
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  const cudaError_t error = giveShape(&shape, array);
  return error != cudaSuccess
             ? error
             : give(flat, CUDA_ARRAY_DESCRIPTOR{shape.Width, shape.Height, shape.Format, shape.NumChannels});
})
HEDDLE_DRIVER(MipmappedArrayCreate, kContext,
              [](cudaMipmappedArray_t* mipmap, const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
                return withShape(shape, [&](auto channels, cudaExtent extent, unsigned flags) {
                  return cudaMallocMipmappedArray(mipmap, channels, extent, levels, flags);
                });
              })
HEDDLE_DRIVER(MipmappedArrayGetLevel, kContext, cudaGetMipmappedArrayLevel)
HEDDLE_DRIVER(MipmappedArrayDestroy, kContext, [](cudaMipmappedArray_t mipmap) {
  return mipmap != nullptr ? cudaFreeMipmappedArray(mipmap) : cudaErrorInvalidResourceHandle;
})
HEDDLE_DRIVER(TexObjectCreate, kContext, createTexture)
HEDDLE_DRIVER(TexObjectDestroy, kContext, cudaDestroyTextureObject)
HEDDLE_DRIVER(SurfObjectCreate, kContext, [](cudaSurfaceObject_t* surface, const CUDA_RESOURCE_DESC* resource) {
  if (resource == nullptr) return cudaErrorInvalidValue;
  const cudaResourceDesc texels = resourceFor(*resource);
  return cudaCreateSurfaceObject(surface, &texels);
})
HEDDLE_DRIVER(SurfObjectDestroy, kContext, cudaDestroySurfaceObject)

}  // namespace heddle::driver
