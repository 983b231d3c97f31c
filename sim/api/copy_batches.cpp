// Batches of copies, which have no order among themselves.
#include "api/api.h"

using namespace heddle;

namespace {

// A batch's rows are counted in texels, if either side is an array.
cudaMemcpy3DParms describe(const Call& call, const cudaMemcpy3DBatchOp& batched) {
  std::size_t texel = 1;
  for (const cudaMemcpy3DOperand* side : {&batched.src, &batched.dst}) {
    if (const auto array = call.device.execution().arrays.find(side->op.array.array);
        array && side->type == cudaMemcpyOperandTypeArray)
      texel = bytesPerTexel(array->format);
  }
  cudaMemcpy3DParms own{.extent = batched.extent, .kind = cudaMemcpyDefault};
  const auto take = [&](const cudaMemcpy3DOperand& side, cudaArray_t& array, cudaPos& at, cudaPitchedPtr& pointer) {
    if (side.type == cudaMemcpyOperandTypeArray) {
      array = side.op.array.array;
      at = std::bit_cast<cudaPos>(side.op.array.offset);
      return;
    }
    const auto& [address, row, layer, hint] = side.op.ptr;
    pointer = {address, sizeTimes(row != 0 ? row : own.extent.width, texel), 0, layer != 0 ? layer : own.extent.height};
  };
  take(batched.src, own.srcArray, own.srcPos, own.srcPtr);
  take(batched.dst, own.dstArray, own.dstPos, own.dstPtr);
  return own;
}

bool isOrder(cudaMemcpySrcAccessOrder order) {
  return order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny;
}

// Whether one copy writes what another reads or writes.
bool dependOnEachOther(void* const* to, const void* const* from, const std::size_t* sizes, std::size_t count) {
  std::vector<std::tuple<Address, Address, bool>> ranges;
  for (std::size_t i = 0; i < count; ++i) {
    if (sizes[i] == 0 || to[i] == from[i]) continue;
    ranges.emplace_back(addressOf(to[i]), addressOf(to[i]) + sizes[i], true);
    ranges.emplace_back(addressOf(from[i]), addressOf(from[i]) + sizes[i], false);
  }
  std::ranges::sort(ranges);
  Address used = 0;
  Address written = 0;
  for (const auto& [begin, end, writes] : ranges) {
    if (begin < (writes ? used : written)) return true;
    used = std::max(used, end);
    if (writes) written = std::max(written, end);
  }
  return false;
}

}  // namespace

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* firsts, size_t attributeCount,
                                 cudaStream_t stream) {
  return withStream(stream, [&](const Call& call, const Stream& own) {
    cudaError_t error = require(
        to != nullptr && from != nullptr && sizes != nullptr && attributes != nullptr &&
        dividesBatch(firsts, attributeCount, count) && &own != &call.device.streams().legacy(own.device) &&
        std::ranges::all_of(std::span(attributes, attributeCount), isOrder, &cudaMemcpyAttributes::srcAccessOrder));
    if (error == cudaSuccess && dependOnEachOther(to, from, sizes, count)) {
      call.report(cudaSuccess, Kind::ApiMisuse,
                  {.message = "a copy of a batch writes what another uses, and they may run in any order",
                   .help = "put them in separate batches"});
    }
    for (size_t i = 0; i < count && error == cudaSuccess; ++i)
      error = cudaMemcpyAsync(to[i], from[i], sizes[i], cudaMemcpyDefault, stream);
    return error;
  });
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                                   cudaStream_t stream) {
  return api([&](const Call& call) {
    cudaError_t error =
        require(copies != nullptr && count != 0 && flags == 0 &&
                std::ranges::all_of(std::span(copies, count), isOrder, &cudaMemcpy3DBatchOp::srcAccessOrder));
    for (size_t i = 0; i < count && error == cudaSuccess; ++i) {
      const cudaMemcpy3DParms described = describe(call, copies[i]);
      error = cudaMemcpy3DAsync(&described, stream);
    }
    return error;
  });
}
