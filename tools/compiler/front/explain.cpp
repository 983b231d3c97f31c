#include <algorithm>
#include <array>
#include <string_view>

#include "front/compile.h"

namespace heddle {
namespace {

struct Refusal {
  std::string_view feature;
  Words prefixes;  // of the names that heddle's headers lack for it
};

bool lacksName(const std::string& messages, const std::string& prefix) {
  constexpr std::array kComplaints{"undeclared identifier '", "unknown type name '", "no template named '",
                                   "no member named '"};
  return std::ranges::any_of(
      kComplaints, [&](const char* complaint) { return messages.find(complaint + prefix) != std::string::npos; });
}

}  // namespace

std::string explain(const std::string& messages) {
  const auto says = [&](const char* text) { return messages.find(text) != std::string::npos; };
  if (says("fatal error: 'cub/") || says("fatal error: 'thrust/") || says("fatal error: 'cuda/")) {
    return "heddle: this header is CCCL's. Install conda-forge's cccl, or clone NVIDIA/cccl, and set HEDDLE_CCCL to "
           "its "
           "include folder.\n";
  }
  // These headers must stay absent, because CCCL uses whichever it finds.
  if (says("fatal error: 'cuda_fp")) return "heddle: cannot simulate floating-point formats of less than 16 bits\n";
  if (says("error: reference to __global__ function") || says("__host__ function '__cudaPushCallConfiguration' in"))
    return "heddle: cannot simulate dynamic parallelism\n";
  const std::array<Refusal, 9> refusals{{
      {"TMA", {"cuTensorMap", "CU_TENSOR_MAP"}},
      {"the driver API",
       {"CU_", "CUDA_ERROR", "CUmod", "CUmem", "cuCtx", "cuDevice", "cuGet", "cuLaunch", "cuMem", "cuModule"}},
      {"thread-block clusters", {"__cluster", "cudaOccupancyMaxActiveClusters", "cudaOccupancyMaxPotentialCluster"}},
      {"graphs that are built or changed node by node",
       {"cudaGraphAdd", "cudaGraphNode", "cudaGraphKernel", "cudaGraphExecKernel", "cudaKernelNode"}},
      {"surfaces", {"surf", "cudaCreateSurface", "cudaArraySurface"}},
      {"cubemaps", {"texCubemap", "cudaArrayCubemap"}},
      {"mipmaps", {"cudaMipmapped", "cudaMallocMipmapped", "tex1DLod", "tex2DLod", "tex3DLod", "tex2DGrad"}},
      {"texture references, which CUDA 12 removed", {"texture'", "cudaBindTexture"}},
      {"memory that is shared between processes or devices", {"cudaIpc", "cudaExternal", "cudaDevP2P"}},
  }};
  std::string text;
  for (const Refusal& refusal : refusals) {
    if (std::ranges::any_of(refusal.prefixes, [&](const std::string& prefix) { return lacksName(messages, prefix); }))
      text += "heddle: cannot simulate " + std::string(refusal.feature) + "\n";
  }
  return text;
}

}  // namespace heddle
