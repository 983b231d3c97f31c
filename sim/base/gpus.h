// The cards that --gpu names, in what they differ.
#pragma once
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace heddle {

// What a compute capability fixes. Only sm_90's figures have been checked on a card.
struct Architecture {
  unsigned number;      // 86 for sm_86
  int sharedKibibytes;  // of a multiprocessor
  int threadsPerMultiprocessor;
  int blocksPerMultiprocessor;
  int singleToDouble;  // the ratio of their speeds

  constexpr int reservedShared() const { return number >= 80 ? 1024 : 0; }
  constexpr int sharedPerBlock() const { return sharedKibibytes * 1024 - reservedShared(); }
  constexpr bool hasClusters() const { return number >= 90; }
};

// Null for one that heddle does not know.
const Architecture* architectureNumbered(unsigned number);

struct Gpu {
  const char* name;
  unsigned architectureNumber;
  std::uint64_t memoryGibibytes;
  int l2Kibibytes;
  int busBits;
  int memoryKilohertz;

  const Architecture& architecture() const { return *architectureNumbered(architectureNumber); }
};

// Tokens hold a card by its row's number, so new rows go at the end.
inline constexpr std::array kGpus{
    Gpu{"h100", 90, 80, 51200, 5120, 2619000},    Gpu{"h200", 90, 141, 61440, 6016, 3201000},
    Gpu{"t4", 75, 16, 4096, 256, 5001000},        Gpu{"rtx2080ti", 75, 11, 5632, 352, 7000000},
    Gpu{"a100", 80, 80, 40960, 5120, 1593000},    Gpu{"a30", 80, 24, 24576, 3072, 1215000},
    Gpu{"a10", 86, 24, 6144, 384, 6251000},       Gpu{"a40", 86, 48, 6144, 384, 7251000},
    Gpu{"rtx3080", 86, 10, 5120, 320, 9501000},   Gpu{"rtx3090", 86, 24, 6144, 384, 9751000},
    Gpu{"l4", 89, 24, 49152, 192, 6251000},       Gpu{"l40s", 89, 48, 98304, 384, 9001000},
    Gpu{"rtx4080", 89, 16, 65536, 256, 11201000}, Gpu{"rtx4090", 89, 24, 73728, 384, 10501000}};

std::vector<const char*> gpuNames();

}  // namespace heddle
