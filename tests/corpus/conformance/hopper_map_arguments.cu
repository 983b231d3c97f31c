// build: -lcuda
// What the driver takes for a tensor map, and what it refuses. Each line changes a map that is valid.
#include <cudaTypedefs.h>

#include "hopper.h"

struct Arguments {
  CUtensorMap* map;
  char* data;
  int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, interleave = 0, swizzle = 0, promotion = 0, fill = 0;
  cuuint32_t rank = 3;
  cuuint64_t size[6] = {64, 64, 64, 2, 2, 2}, stride[5] = {128, 8192, 1 << 19, 1 << 20, 1 << 21};
  cuuint32_t box[6] = {16, 4, 4, 1, 1, 1}, step[6] = {1, 1, 1, 1, 1, 1};
  int lower[4] = {}, upper[4] = {};
  cuuint32_t pixels = 16;

  void show(const char* change) const {
    const auto t = CUtensorMapDataType(type);
    const auto i = CUtensorMapInterleave(interleave);
    const auto s = CUtensorMapSwizzle(swizzle);
    const auto p = CUtensorMapL2promotion(promotion);
    const auto f = CUtensorMapFloatOOBfill(fill);
    std::printf("%s: tiled %d, im2col %d\n", change, cuTensorMapEncodeTiled(map, t, rank, data, size, stride, box, step, i, s, p, f),
                cuTensorMapEncodeIm2col(map, t, rank, data, size, stride, lower, upper, box[0], pixels, step, i, s, p, f));
  }
};

int main() {
  static CUtensorMap maps[2];
  char* data = filled<char>(4096);
#define TRY(...) { Arguments a{maps, data}; __VA_ARGS__; a.show(#__VA_ARGS__); }
  TRY() TRY(a.map = nullptr) TRY(a.map = (CUtensorMap*)((char*)maps + 64)) TRY(a.map = (CUtensorMap*)((char*)maps + 32))
  TRY(a.data = nullptr) TRY(a.data += 8) TRY(a.data += 16) TRY(a.data = (char*)maps) TRY(a.data = (char*)(1ULL << 57))
  TRY(a.type = 0) TRY(a.type = 12) TRY(a.type = 13) TRY(a.type = 16)
  TRY(a.rank = 0) TRY(a.rank = 1) TRY(a.rank = 2) TRY(a.rank = 5) TRY(a.rank = 6)
  TRY(a.size[0] = 0) TRY(a.size[2] = 0) TRY(a.size[3] = 0) TRY(a.size[2] = 1ULL << 32) TRY(a.size[2] = (1ULL << 32) + 1) TRY(a.size[0] = 8) TRY(a.size[0] = 1000)
  TRY(a.stride[0] = 0) TRY(a.stride[0] = 136) TRY(a.stride[1] = 16) TRY(a.stride[1] = (1ULL << 40) - 16) TRY(a.stride[1] = 1ULL << 40) TRY(a.stride[2] = 1)
  TRY(a.box[0] = 0) TRY(a.box[0] = 4) TRY(a.box[0] = 8) TRY(a.box[0] = 12) TRY(a.box[0] = 256) TRY(a.box[0] = 264)
  TRY(a.box[1] = 0) TRY(a.box[1] = 256) TRY(a.box[1] = 257) TRY(a.box[3] = 0)
  TRY(a.box[0] = 256, a.box[1] = 114) TRY(a.box[0] = 256, a.box[1] = 115) TRY(a.box[0] = 256, a.box[1] = 128) TRY(a.box[0] = 256, a.box[1] = 129)
  TRY(a.box[0] = 256, a.box[1] = 228, a.step[1] = 2) TRY(a.box[0] = 256, a.box[1] = 229, a.step[1] = 2) TRY(a.box[0] = 256, a.box[1] = 228, a.step[0] = 2)
  TRY(a.step[0] = 0) TRY(a.step[0] = 8) TRY(a.step[0] = 9) TRY(a.step[1] = 0) TRY(a.step[1] = 8) TRY(a.step[1] = 9) TRY(a.step[3] = 0)
  TRY(a.swizzle = 1) TRY(a.swizzle = 1, a.box[0] = 24) TRY(a.swizzle = 2, a.box[0] = 32) TRY(a.swizzle = 2, a.box[0] = 40)
  TRY(a.swizzle = 3, a.box[0] = 64) TRY(a.swizzle = 3, a.box[0] = 72) TRY(a.swizzle = 3, a.box[0] = 128, a.step[0] = 2) TRY(a.swizzle = 4) TRY(a.swizzle = 7)
  TRY(a.interleave = 1) TRY(a.interleave = 1, a.rank = 2) TRY(a.interleave = 1, a.box[0] = 4) TRY(a.interleave = 1, a.swizzle = 1, a.box[0] = 64)
  TRY(a.interleave = 2) TRY(a.interleave = 2, a.swizzle = 1) TRY(a.interleave = 2, a.swizzle = 3) TRY(a.interleave = 2, a.swizzle = 1, a.data += 16)
  TRY(a.interleave = 2, a.swizzle = 1, a.stride[0] = 144) TRY(a.interleave = 3)
  TRY(a.promotion = 3) TRY(a.promotion = 4) TRY(a.fill = 1) TRY(a.fill = 1, a.type = 1) TRY(a.fill = 1, a.type = 11) TRY(a.fill = 2)
  TRY(a.pixels = 0) TRY(a.pixels = 1024) TRY(a.pixels = 1025) TRY(a.pixels = 456, a.box[0] = 256) TRY(a.pixels = 457, a.box[0] = 256)
  TRY(a.lower[0] = -32768) TRY(a.lower[0] = -32769) TRY(a.upper[0] = 32767) TRY(a.upper[0] = 32768)
  TRY(a.lower[0] = 63) TRY(a.lower[0] = 64) TRY(a.lower[0] = 65) TRY(a.upper[0] = -64) TRY(a.lower[1] = 100)
  TRY(a.rank = 4, a.lower[1] = -128) TRY(a.rank = 4, a.lower[1] = -129) TRY(a.rank = 4, a.upper[1] = 128)
  TRY(a.rank = 5, a.lower[2] = -16) TRY(a.rank = 5, a.lower[2] = -17) TRY(a.rank = 5, a.upper[2] = 16)

  void* found = nullptr;
  cudaDriverEntryPointQueryResult result;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault, &result);
  const Arguments a{};
  std::printf("looked up: %d %d\n", result, PFN_cuTensorMapEncodeTiled_v12000(found)(maps, CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, data, a.size, a.stride, a.box, a.step, {}, {}, {}, {}));
  std::printf("no strides: %d\n", cuTensorMapEncodeTiled(maps, CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, data, a.size, nullptr, a.box, a.step, {}, {}, {}, {}));
  for (char* other : {data + 16, data + 8, (char*)nullptr}) std::printf("replaced: %d\n", cuTensorMapReplaceAddress(maps, other));
  std::printf("size %zu, alignment %zu\n", sizeof *maps, alignof(CUtensorMap));
}
