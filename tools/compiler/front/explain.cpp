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
  for (const char* header :
       {"cudnn", "cufft", "cusolver", "cusparse", "cutensor", "nccl", "npp", "nvjpeg", "nvml", "nvrtc"}) {
    if (messages.find(std::string("fatal error: '") + header) != std::string::npos)
      return "heddle: this header is a vendor library's. With -I and its folder, the program builds, and runs until "
             "it calls the library.\n";
  }
  const std::array<Refusal, 2> refusals{{
      {"the driver API",
       {"CU_", "CUDA_ERROR", "CUmod", "CUmem", "cuCtx", "cuDevice", "cuGet", "cuLaunch", "cuMem", "cuModule"}},
      {"texture references, which CUDA 12 removed", {"texture'", "cudaBindTexture"}},
  }};
  std::string text;
  for (const Refusal& refusal : refusals) {
    if (std::ranges::any_of(refusal.prefixes, [&](const std::string& prefix) { return lacksName(messages, prefix); }))
      text += "heddle: cannot simulate " + std::string(refusal.feature) + "\n";
  }
  return text;
}

}  // namespace heddle
