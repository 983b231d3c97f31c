#include "base/gpus.h"

#include <algorithm>

namespace heddle {

const Architecture* architectureNumbered(unsigned number) {
  static constexpr std::array kArchitectures{
      Architecture{70, 96, 2048, 32, 2},   Architecture{75, 64, 1024, 16, 32},  Architecture{80, 164, 2048, 32, 2},
      Architecture{86, 100, 1536, 16, 64}, Architecture{87, 164, 1536, 16, 64}, Architecture{89, 100, 1536, 24, 64},
      Architecture{90, 228, 2048, 32, 2},  Architecture{100, 228, 2048, 32, 2}, Architecture{120, 100, 1536, 24, 64}};
  const auto* found = std::ranges::find(kArchitectures, number, &Architecture::number);
  return found != kArchitectures.end() ? found : nullptr;
}

std::vector<const char*> gpuNames() {
  std::vector<const char*> names(kGpus.size());
  std::ranges::transform(kGpus, names.begin(), &Gpu::name);
  return names;
}

}  // namespace heddle
