// cuTensorMapEncodeTiled and its kin. They take and refuse what the driver does, which is not quite what its manual
// says.
#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "abi/async_proxy.h"
#include "abi/atomic_ops.h"
#include "base/addresses.h"

using namespace heddle;

namespace {

constexpr std::uint64_t kMostBoxBytes = 228 << 10;

// The arguments that both kinds of map have.
struct Tensor {
  int type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  int interleave;
  int swizzle;
  int promotion;
  int fill;

  unsigned elementSize() const { return sizeOf(kTensorElements[type].type); }
};

bool isPlaced(const void* address, unsigned interleave) {
  return addressOf(address) % (interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16) == 0 &&
         addressOf(address) >> 57 == 0;
}

// `first` is how many elements a box has along the first axis.
std::optional<TensorMap> encode(const Tensor& tensor, std::uint32_t first) {
  if (std::min({tensor.type, tensor.interleave, tensor.swizzle, tensor.promotion, tensor.fill}) < 0 ||
      std::cmp_greater_equal(tensor.type, kTensorElements.size()) || tensor.rank < (tensor.interleave != 0 ? 3 : 1) ||
      tensor.rank > TensorMap::kMostRank || tensor.interleave > CU_TENSOR_MAP_INTERLEAVE_32B ||
      tensor.swizzle > CU_TENSOR_MAP_SWIZZLE_128B || tensor.promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B ||
      tensor.fill > (isFloat(kTensorElements[tensor.type].type) ? 1 : 0) ||
      !isPlaced(tensor.address, tensor.interleave) || tensor.sizes == nullptr || tensor.strides == nullptr ||
      tensor.steps == nullptr)
    return std::nullopt;
  const std::uint32_t bytes = first * tensor.elementSize();
  if (first == 0 || first > 256 || bytes % 16 != 0 ||
      (tensor.interleave == 0 && tensor.swizzle != 0 && bytes > 16U << tensor.swizzle))
    return std::nullopt;
  TensorMap map{.address = addressOf(tensor.address), .mark = TensorMap::kMark};
  map.box.fill(1);
  map.steps.fill(1);
  std::tie(map.box[0], map.lastAxis, map.type, map.interleave, map.swizzle, map.fill) =
      std::tuple(first, tensor.rank - 1, tensor.type, tensor.interleave, tensor.swizzle, tensor.fill);
  for (unsigned axis = 0; axis < tensor.rank; ++axis) {
    if ((tensor.sizes[axis] - 1) >> 32 != 0 || tensor.steps[axis] - 1 >= 8) return std::nullopt;
    map.lastIndex[axis] = tensor.sizes[axis] - 1;
    map.steps[axis] = tensor.steps[axis];
    if (axis == 0) continue;
    const std::uint64_t stride = map.strides[axis - 1] = tensor.strides[axis - 1];
    if (stride >> 40 != 0 || !isPlaced(pointerTo(stride), tensor.interleave)) return std::nullopt;
  }
  return map;
}

CUresult store(CUtensorMap* out, const std::optional<TensorMap>& map) {
  if (out == nullptr || !map) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(static_cast<void*>(out), &*map, sizeof *map);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* out, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const Tensor tensor{type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
  std::optional<TensorMap> map = box != nullptr ? encode(tensor, box[0]) : std::nullopt;
  if (!map) return CUDA_ERROR_INVALID_VALUE;
  std::uint64_t bytes = tensor.elementSize();
  for (unsigned axis = 0; axis < rank; ++axis) {
    if (box[axis] - 1 >= 256) return CUDA_ERROR_INVALID_VALUE;
    map->box[axis] = box[axis];
    bytes *= box[axis] / steps[axis];
  }
  return store(out, bytes <= kMostBoxBytes ? map : std::nullopt);
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* out, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower, const int* upper,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const Tensor tensor{type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
  std::optional<TensorMap> map = encode(tensor, channels);
  if (!map || rank < 3 || lower == nullptr || upper == nullptr || pixels - 1 >= 1024 ||
      std::uint64_t{pixels} * channels * tensor.elementSize() > kMostBoxBytes)
    return CUDA_ERROR_INVALID_VALUE;
  // The corners share 16 bits among the image's axes.
  const int limit = 1 << (16 / (rank - 2) - 1);
  for (unsigned i = 0; i < rank - 2; ++i) {
    if (std::min(lower[i], upper[i]) < -limit || std::max(lower[i], upper[i]) >= limit ||
        static_cast<std::int64_t>(sizes[interleave != 0 ? i : i + 1]) + upper[i] <= lower[i])
      return CUDA_ERROR_INVALID_VALUE;
    std::tie(map->lower[i], map->upper[i]) = std::tuple(lower[i], upper[i]);
  }
  map->pixels = pixels;
  return store(out, map);
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* out, void* address) {
  if (out == nullptr || address == nullptr) return CUDA_ERROR_INVALID_VALUE;
  auto map = std::bit_cast<TensorMap>(*out);
  map.address = addressOf(address);
  return store(out, isPlaced(address, map.interleave) ? std::optional(map) : std::nullopt);
}
