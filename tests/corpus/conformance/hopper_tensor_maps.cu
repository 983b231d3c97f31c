// build: -arch=sm_90a -lcuda
// Loads, stores and reductions through tensor maps of every rank, layout and type.
#include "hopper.h"
#include "numbers.h"

constexpr int kTileWords = 2048, kWords = 8192;

struct Five {
  int at[5];
  unsigned short offsets[3];
  __host__ __device__ int operator[](int i) const { return at[i]; }
};

#define AT1 "{%2}"
#define AT2 "{%2, %3}"
#define AT3 "{%2, %3, %4}"
#define AT4 "{%2, %3, %4, %5}"
#define AT5 "{%2, %3, %4, %5, %6}"
#define ISSUE(text) \
  asm volatile(text ";" ::"r"(tile), "l"(map), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]), "r"(sharedAddress(&full)), \
               "h"(at.offsets[0]), "h"(at.offsets[1]), "h"(at.offsets[2]) : "memory")
#define LOAD(n, mode, rest) ISSUE("cp.async.bulk.prefetch.tensor." #n "d.L2.global" mode " [%1, " AT##n "]" rest ";" \
  "cp.async.bulk.tensor." #n "d.shared::cluster.global" mode ".mbarrier::complete_tx::bytes [%0], [%1, " AT##n "], [%7]" rest)
#define STORE(n, mode) ISSUE("cp.async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group [%1, " AT##n "], [%0]")
#define REDUCE(op) ISSUE("cp.reduce.async.bulk.tensor.2d.global.shared::cta." op ".tile.bulk_group [%1, " AT2 "], [%0]")
enum Form { kLoad = 0, kLoadColumns = 5, kStore = 10, kStoreColumns = 15, kAdd = 21, kMin, kMax, kInc, kDec, kAnd, kOr, kXor };

// The wait has a bound, so that a wrong count of bytes shows as a mark in the output.
__device__ void move(const CUtensorMap* map, int form, Five at, int shift, int bytes, unsigned* words) {
  __shared__ __align__(1024) unsigned staged[kTileWords];
  __shared__ uint64_t full;
  const unsigned tile = sharedAddress(staged) + shift;
  for (int i = threadIdx.x; i < kTileWords; i += 32) staged[i] = words[i];
  if (threadIdx.x == 0) initBarrier(&full, 1);
  fenceProxy();
  __syncthreads();
  unsigned done = form > kStore;
  if (threadIdx.x == 0) {
    switch (form) {
      case kLoad + 1: LOAD(1, "", ""); break;
      case kLoad + 2: LOAD(2, ".tile", ""); break;
      case kLoad + 3: LOAD(3, "", ""); break;
      case kLoad + 4: LOAD(4, "", ""); break;
      case kLoad + 5: LOAD(5, "", ""); break;
      case kLoadColumns + 3: LOAD(3, ".im2col", ", {%8}"); break;
      case kLoadColumns + 4: LOAD(4, ".im2col", ", {%8, %9}"); break;
      case kLoadColumns + 5: LOAD(5, ".im2col", ", {%8, %9, %10}"); break;
      case kStore + 1: STORE(1, ""); break;
      case kStore + 2: STORE(2, ".tile"); break;
      case kStore + 3: STORE(3, ""); break;
      case kStore + 4: STORE(4, ""); break;
      case kStore + 5: STORE(5, ""); break;
      case kStoreColumns + 3: STORE(3, ".im2col_no_offs"); break;
      case kStoreColumns + 4: STORE(4, ".im2col_no_offs"); break;
      case kStoreColumns + 5: STORE(5, ".im2col_no_offs"); break;
      case kAdd: REDUCE("add"); break;
      case kMin: REDUCE("min"); break;
      case kMax: REDUCE("max"); break;
      case kInc: REDUCE("inc"); break;
      case kDec: REDUCE("dec"); break;
      case kAnd: REDUCE("and"); break;
      case kOr: REDUCE("or"); break;
      case kXor: REDUCE("xor"); break;
    }
    asm volatile("cp.async.bulk.commit_group;");
    waitStores();
    if (!done) arriveExpecting(&full, bytes);
    for (int i = 0; i < 20000 && !done; ++i)
      asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(sharedAddress(&full)) : "memory");
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kTileWords; i += 32) words[i] = i == kTileWords - 32 ? done : staged[i];
}

__global__ void byParameter(const __grid_constant__ CUtensorMap map, int form, Five at, int shift, int bytes, unsigned* words) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
  move(&map, form, at, shift, bytes, words);
}

__constant__ CUtensorMap constantMap;
__global__ void byConstant(unsigned* words) { move(&constantMap, kLoad + 2, {{8, 1}}, 0, 256, words); }

__global__ void rewritten(const __grid_constant__ CUtensorMap first, CUtensorMap* map, const unsigned* data, unsigned* words) {
  __shared__ CUtensorMap copy;
#define REPLACE(field, value) "tensormap.replace.tile." field " [%0], " value ";"
#define NARROW(field, value) REPLACE(field ".shared::cta.b1024.b32", value)
  if (threadIdx.x == 0) {
    copy = first;
    asm volatile(REPLACE("global_address.shared::cta.b1024.b64", "%1") NARROW("rank", "2") NARROW("elemtype", "10") NARROW("interleave_layout", "0")
                 NARROW("swizzle_mode", "1") NARROW("fill_mode", "1") NARROW("box_dim", "0, 16") NARROW("box_dim", "1, 6") NARROW("box_dim", "2, 2")
                 NARROW("global_dim", "0, 20") NARROW("global_dim", "1, 5") NARROW("global_dim", "2, 3") NARROW("element_stride", "1, 2")
                 NARROW("element_stride", "2, 1") REPLACE("global_stride.shared::cta.b1024.b64", "0, %2") ::"r"(sharedAddress(&copy)), "l"(data), "l"(48ULL) : "memory");
  }
  __syncwarp();
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(map), "r"(sharedAddress(&copy)) : "memory");
  __syncwarp();
  if (threadIdx.x == 0)
    asm volatile(REPLACE("global_stride.global.b1024.b64", "1, %1") "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
                 ::"l"(map), "l"(512ULL) : "memory");
  move(map, kLoad + 3, {{8, 1, 1}}, 0, 192, words);
}

// Each pair of bytes says where it came from.
unsigned* numbered(size_t words, unsigned first) {
  std::vector<unsigned> values(words);
  for (size_t i = 0; i < words; ++i) values[i] = (first + 2 * i) * 0x10001 + 0x10000;
  return upload(values);
}

struct Case {
  cuuint32_t rank;
  cuuint64_t size[5];
  cuuint32_t box[5];
  Five at;
  cuuint32_t step[5] = {1, 1, 1, 1, 1};
  int type = CU_TENSOR_MAP_DATA_TYPE_UINT16, swizzle = 0, interleave = 0, fill = 0, shift = 0;
  int lower[3] = {}, upper[3] = {};
  cuuint32_t pixels = 0;
  Format format = kByte;
  int spread = kExact;

  int elementSize() const { return "1244882482444"[type] - '0'; }
  CUtensorMap map(void* data) const {
    CUtensorMap made;
    cuuint64_t stride[5];
    for (unsigned i = 0; i < rank; ++i) stride[i] = (i == 0 ? (size[0] * (interleave ? 16 * interleave : elementSize()) + 63) / 32 * 32 : stride[i - 1] * size[i]);
    const auto t = CUtensorMapDataType(type);
    const auto i = CUtensorMapInterleave(interleave);
    const auto s = CUtensorMapSwizzle(swizzle);
    const auto f = CUtensorMapFloatOOBfill(fill);
    if (pixels != 0 ? cuTensorMapEncodeIm2col(&made, t, rank, data, size, stride, lower, upper, box[0], pixels, step, i, s, {}, f)
                    : cuTensorMapEncodeTiled(&made, t, rank, data, size, stride, box, step, i, s, {}, f))
      std::printf(" refused");
    return made;
  }
  void run(int form) const {
    int bytes = interleave ? 16 * interleave : elementSize();
    for (unsigned i = 0; i < rank && pixels == 0; ++i) bytes *= interleave && i == rank - 2 ? 1 : i == 0 && !interleave ? box[0] : (box[i] + step[i] - 1) / step[i];
    if (pixels != 0) bytes *= (interleave ? 1 : box[0]) * pixels;
    unsigned* data = spread == kExact ? numbered(kWords, 0) : randomWords(kWords, format, spread);
    unsigned* tile = spread == kExact ? numbered(kTileWords, 0x8000) : randomWords(kTileWords, format, spread);
    byParameter<<<1, 32>>>(map(data), form < kAdd ? form + rank + (pixels != 0 ? 5 : 0) : form, at, shift, bytes, tile);
    form == kLoad ? showDigest(tile, kTileWords) : showDigest(data, kWords);
  }
};

int main() {
#define CASE(base, first, second, ...) \
  { \
    Case c = base; \
    __VA_ARGS__; \
    std::printf(#base " " #__VA_ARGS__ ":"); \
    for (int form : {int(first), int(second)}) if (form >= 0) c.run(form); \
    std::printf(" %d\n", cudaDeviceSynchronize()); \
  }
#define LOADS(base, ...) CASE(base, kLoad, -1, __VA_ARGS__)
#define BOTH(base, ...) CASE(base, kLoad, kStore, __VA_ARGS__)
  const Case line{1, {100}, {48}, {{64}}}, plane{2, {40, 10}, {16, 8}, {{32, 4}}}, cube{3, {24, 5, 4}, {16, 4, 3}, {{16, 2, 2}}},
      four{4, {16, 3, 4, 3}, {8, 2, 3, 2}, {{8, 2, 2, 1}}}, five{5, {16, 3, 3, 3, 3}, {16, 2, 2, 2, 2}, {{0, 2, 1, 2, 1}}};
  BOTH(line) BOTH(plane) BOTH(cube) BOTH(four) BOTH(five)
  LOADS(cube, c.at = {{-8, -1, -2}}) BOTH(plane, c.at = {{400, 3}}) BOTH(plane, c.size[0] = 37) BOTH(plane, c.type = 0, c.size[0] = 41) BOTH(plane, c.type = 4)
  BOTH(plane, c.swizzle = 1) BOTH(plane, c.swizzle = 2, c.box[0] = 32, c.at = {{16, 1}}) BOTH(plane, c.swizzle = 3, c.box[0] = 64, c.at = {{0, 1}})
  BOTH(plane, c.swizzle = 3, c.box[0] = 64, c.at = {{0, 1}}, c.shift = 384) BOTH(plane, c.swizzle = 3, c.at = {{0, 1}}) BOTH(cube, c.swizzle = 2, c.box[0] = 24)
  BOTH(line, c.swizzle = 3, c.shift = 128) BOTH(cube, c.step[1] = 3, c.step[2] = 2, c.at = {{0, 0, 1}}) BOTH(plane, c.step[0] = 2, c.at = {{8, 1}})
  LOADS(plane, c.type = 6, c.fill = 1) LOADS(plane, c.type = 7, c.fill = 1) LOADS(plane, c.type = 8, c.fill = 1) LOADS(plane, c.type = 9, c.fill = 1) LOADS(plane, c.type = 11, c.fill = 1)
  BOTH(plane, c.type = 10, c.format = kF32, c.spread = kTiny) BOTH(plane, c.type = 11, c.format = kF32, c.spread = kTiny) BOTH(plane, c.type = 12, c.format = kF32, c.spread = kTiny)
  LOADS(plane, c.type = 11, c.format = kF32, c.spread = kSpecial, c.box[0] = 40, c.box[1] = 10, c.at = {}) LOADS(plane, c.type = 11, c.format = kF16, c.spread = kZeros, c.at = {})
  BOTH(cube, c.interleave = 1, c.size[0] = 10, c.box[0] = 8, c.box[1] = 1, c.at = {{3, 1, 2}}) BOTH(cube, c.interleave = 2, c.swizzle = 1, c.size[0] = 10, c.box[0] = 8, c.box[1] = 1, c.at = {{3, 1, 2}})
  BOTH(four, c.interleave = 1, c.size[0] = 10, c.step[0] = 2, c.at = {{1, 1, 1, 1}})

  Case row{3, {16, 7, 4}, {8}, {{8, 2, 1}}}, image{4, {16, 5, 4, 3}, {16}, {{0, 1, 2, 1}}}, film{5, {8, 4, 3, 3, 2}, {8}, {{0, 1, 1, 1, 0}}};
  row.pixels = 24, image.pixels = 40, film.pixels = 48;
  BOTH(row) BOTH(image) BOTH(film) BOTH(image, c.swizzle = 1, c.at = {{8, 0, 0, 0}}) BOTH(image, c.lower[0] = 1, c.upper[1] = -1)
  LOADS(row, c.lower[0] = -1, c.upper[0] = -2, c.at.offsets[0] = 2) LOADS(image, c.lower[0] = -1, c.lower[1] = -2, c.upper[0] = -1, c.at = {{0, -1, -2, 0}, {2, 1}})
  LOADS(image, c.lower[0] = -1, c.step[1] = 2, c.step[2] = 3, c.at = {{0, 1, 0, 0}, {1, 1}}) LOADS(film, c.lower[2] = -1, c.upper[1] = 1, c.step[3] = 2, c.at.offsets[2] = 1)
  LOADS(row, c.step[2] = 2, c.at = {{0, 0, 0}})

#define REDUCES(first, second, ...) CASE(plane, first, second, c.at = {{24, 4}}, c.spread = kWide, __VA_ARGS__)
  REDUCES(kAdd, kInc, c.type = 2) REDUCES(kDec, kMin, c.type = 2) REDUCES(kMin, kMax, c.type = 3) REDUCES(kAnd, kOr, c.type = 2) REDUCES(kAdd, kXor, c.type = 4) REDUCES(kMin, kMax, c.type = 5)
  REDUCES(kAdd, kMin, c.type = 6, c.format = kF16) REDUCES(kAdd, kMax, c.type = 9, c.format = kBF16) REDUCES(kAdd, -1, c.type = 7, c.format = kF32)
  REDUCES(kAdd, -1, c.type = 7, c.format = kF32, c.spread = kTiny) REDUCES(kAdd, -1, c.type = 10, c.format = kF32, c.spread = kTiny) REDUCES(kAdd, kMax, c.type = 6, c.format = kF16, c.spread = kTiny)
  REDUCES(kMin, kMax, c.type = 6, c.format = kF16, c.spread = kSpecial) REDUCES(kAdd, -1, c.type = 8, c.format = kF64) REDUCES(kAdd, -1, c.type = 11, c.format = kF32) REDUCES(kAnd, -1, c.type = 3)
  LOADS(image, c.interleave = 1, c.size[0] = 6, c.pixels = 12, c.at = {{1, 1, 0, 0}})

  unsigned *data = numbered(kWords, 0), *tile = numbered(kTileWords, 0x8000);
  CUtensorMap map = plane.map(tile);
  cuTensorMapReplaceAddress(&map, data);
  cudaMemcpyToSymbol(constantMap, &map, sizeof map);
  byConstant<<<1, 32>>>(tile);
  std::printf("in constant memory, and rewritten:"), showDigest(tile, kTileWords);
  rewritten<<<1, 32>>>(plane.map(tile), (CUtensorMap*)filled(32), data, tile);
  showDigest(tile, kTileWords), std::printf(" %d\n", cudaDeviceSynchronize());
}
