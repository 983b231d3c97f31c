// Twenty bugs that show only at some sizes, each of a kind that public bug reports describe. sizes.py has the sizes.
// The arguments are a bug's name and its two sizes. A wrong result gives the status 1.
#include <heddle/buffer.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

namespace {

using Ints = heddle::Buffer<int>;

int tilesOf(int count, int tile) { return (count + tile - 1) / tile; }
bool allAre(const Ints& values, int wanted) { return std::ranges::count(values.read(), wanted) == std::ssize(values); }
__device__ int rank() { return static_cast<int>(threadIdx.x); }
__device__ int block() { return static_cast<int>(blockIdx.x); }
__device__ int threads() { return static_cast<int>(blockDim.x); }
__device__ int blocks() { return static_cast<int>(gridDim.x); }
__device__ int overall() { return block() * threads() + rank(); }

__global__ void setOnes(int* out, int n) {
  for (int i = overall(); i < n; i += blocks() * threads()) out[i] = 1;
}

// The last tile takes the remainder, which is zero when it is full.
__global__ void setTiles(int* out, int n) {
  const int own = block() + 1 < blocks() ? 640 : n % 640;
  for (int i = rank(); i < own; i += threads()) out[block() * 640 + i] = 1;
}
bool fullTile(int n, int) {
  const Ints out(n, 0);
  setTiles<<<tilesOf(n, 640), 128>>>(out.get(), n);
  return allAre(out, 1);
}

// One block too many, whose first element is read before any test.
__global__ void subtractFirst(const int* in, int* out, int n) {
  const int first = in[block() * threads()];
  if (overall() < n) out[overall()] = in[overall()] - first;
}
bool spareBlock(int n, int) {
  const Ints in(n, 1);
  const Ints out(n, 1);
  subtractFirst<<<n / 256 + 1, 256>>>(in.get(), out.get(), n);
  return allAre(out, 0);
}

// The fast path has room for the elements, and not for the end mark after them.
template <int Room>
__global__ void stage(int* out, int n) {
  __shared__ int kept[Room];
  for (int i = rank(); i <= n; i += threads()) kept[i] = 1;
  __syncthreads();
  for (int i = rank(); i < n; i += threads()) out[i] = kept[i];
}
bool endMark(int n, int) {
  const Ints out(n, 0);
  n * sizeof(int) <= 10000 ? stage<2500><<<1, 64>>>(out.get(), n) : setOnes<<<8, 64>>>(out.get(), n);
  return allAre(out, 1);
}

// The host's limit for the fast path is a little above the kernel's.
bool limitsDisagree(int n, int) {
  const Ints out(n, 0);
  n < 2048 ? stage<2001><<<1, 64>>>(out.get(), n) : setOnes<<<8, 64>>>(out.get(), n);
  return allAre(out, 1);
}

// Neither of two paths takes the size between them.
bool gapInDispatch(int n, int) {
  const Ints out(n, 0);
  if (n < 1536) setOnes<<<1, 128>>>(out.get(), n);
  if (n > 1536) setOnes<<<8, 128>>>(out.get(), n);
  return allAre(out, 1);
}

// Dynamic shared memory is held to 48 KiB, and the kernel's static part is forgotten.
__global__ void stageWithScratch(int* out, int n) {
  extern __shared__ int row[];
  __shared__ int scratch[32];
  scratch[rank()] = 1;
  for (int i = rank(); i < n; i += threads()) out[i] = row[i] = scratch[rank()];
}
bool staticSharedForgotten(int n, int) {
  const Ints out(n, 0);
  const std::size_t bytes = n * sizeof(int);
  bytes <= 48 << 10 ? stageWithScratch<<<1, 32, bytes>>>(out.get(), n) : setOnes<<<8, 64>>>(out.get(), n);
  return allAre(out, 1);
}

// A block for each row in y, whose limit is 65535 and not 2^16.
__global__ void setRows(int* out) { out[blockIdx.y] = 1; }
bool gridTooHigh(int n, int) {
  const Ints out(tilesOf(n, 2), 0);
  const int rows = static_cast<int>(out.size());
  rows <= 1 << 16 ? setRows<<<dim3(1, rows), 1>>>(out.get()) : setOnes<<<8, 64>>>(out.get(), rows);
  return allAre(out, 1);
}

// Each small count of rows has a kernel of its own, and one case names the wrong one.
template <int Rows>
__global__ void fewRows(int* out) {
  for (int row = 0; row < Rows; ++row) out[row] = 1;
}
bool wrongCase(int n, int) {
  const Ints out(n, 0);
  switch (n) {
    case 1: fewRows<1><<<1, 1>>>(out.get()); break;
    case 2: fewRows<2><<<1, 1>>>(out.get()); break;
    case 3: fewRows<3><<<1, 1>>>(out.get()); break;
    case 4: fewRows<4><<<1, 1>>>(out.get()); break;
    case 6: fewRows<4><<<1, 1>>>(out.get()); break;
    default: setOnes<<<1, 64>>>(out.get(), n);
  }
  return allAre(out, 1);
}

// A thread's array has room for 16, and the host lets 24 through.
__global__ void keepBest(int* out, int k) {
  int best[16];
  for (int i = 0; i < k; ++i) best[i] = 1;
  for (int i = 0; i < k; ++i) out[i] = best[i];
}
bool localArray(int k, int) {
  const Ints out(k, 0);
  k <= 24 ? keepBest<<<1, 1>>>(out.get(), k) : setOnes<<<1, 64>>>(out.get(), k);
  return allAre(out, 1);
}

// Rounding up to a power of two goes one too far for a power of two, and the largest such block is too large.
__global__ void setPadded(int* out, int n) {
  if (rank() < n) out[rank()] = 1;
}
bool paddedToPowerOfTwo(int n, int) {
  const Ints out(n, 0);
  int padded = 1;
  while (padded <= n) padded *= 2;
  n <= 1024 ? setPadded<<<1, padded>>>(out.get(), n) : setOnes<<<8, 64>>>(out.get(), n);
  return allAre(out, 1);
}

// Vectors follow one word for each warp, and so are aligned only for some counts of warps.
__global__ void vectorsAfterWarps(int* out) {
  extern __shared__ int words[];
  int4* vectors = reinterpret_cast<int4*>(words + threads() / 32);
  vectors[rank()] = {1, 1, 1, 1};
  reinterpret_cast<int4*>(out)[rank()] = vectors[rank()];
}
bool misalignedForWarps(int n, int) {
  const Ints out(n, 0);
  const bool isWhole = n % 128 == 0 && n <= 4096;
  isWhole ? vectorsAfterWarps<<<1, n / 4, (n + 32) * sizeof(int)>>>(out.get()) : setOnes<<<8, 64>>>(out.get(), n);
  return allAre(out, 1);
}

// The last split is empty when the others just hold everything, and what it leaves is used all the same.
__global__ void sumSplit(int* parts, int n, int each) {
  if (const int own = min(each, n - block() * each); own > 0) parts[block()] = own;
}
__global__ void sumParts(const int* parts, int count, int* out) {
  for (int i = 0; i < count; ++i) *out += parts[i];
}
bool emptySplit(int n, int) {
  const int splits = n > 4000 ? n / 512 + 1 : tilesOf(n, 512);
  const Ints parts(splits);
  const Ints out(1, 0);
  sumSplit<<<splits, 1>>>(parts.get(), n, 512);
  sumParts<<<1, 1>>>(parts.get(), splits, out.get());
  return allAre(out, n);
}

// The second pass has a thread for each block's sum, and is chosen for one block too many.
__global__ void sumInOneBlock(const int* parts, int count, int* out) {
  if (rank() < count) atomicAdd(out, parts[rank()]);
}
bool secondPass(int n, int) {
  const int count = tilesOf(n, 128);
  const Ints parts(count);
  const Ints out(1, 0);
  sumSplit<<<count, 1>>>(parts.get(), n, 128);
  n / 128 <= 256 ? sumInOneBlock<<<1, 256>>>(parts.get(), count, out.get())
                 : sumParts<<<1, 1>>>(parts.get(), count, out.get());
  return allAre(out, n);
}

// The barrier is left out for what is taken to be one warp: up to 33 threads.
__global__ void reverse(int* out) {
  __shared__ int slots[1024];
  slots[rank()] = 1;
  threads() - 1 > 32 ? __syncthreads() : __syncwarp();
  out[rank()] = slots[threads() - 1 - rank()];
}
bool oneWarpAndOne(int n, int) {
  const Ints out(n, 0);
  reverse<<<1, n>>>(out.get());
  return allAre(out, 1);
}

// A queue in shared memory takes every third element, and the rest spill. Its test lets one too many in.
__global__ void queueSome(int* out, int n) {
  __shared__ int queue[700];
  __shared__ int count;
  if (rank() == 0) count = 0;
  __syncthreads();
  const bool fits = (n + 2) / 3 <= 701;
  for (int i = rank(); i < n; i += threads()) {
    if (fits && i % 3 == 0) queue[atomicAdd(&count, 1)] = i;
    out[i] = 1;
  }
}
bool queueOverflows(int n, int) {
  const Ints out(n, 0);
  queueSome<<<1, 64>>>(out.get(), n);
  return allAre(out, 1);
}

// A tile's count is kept in eight bits, and large inputs get tiles of 256.
__global__ void countInBytes(unsigned char* last, int n, int tile) {
  if (block() + 1 == blocks()) *last = n - block() * tile;
}
bool countWraps(int n, int) {
  const int tile = n < 9000 ? 200 : 256;
  const heddle::Buffer<unsigned char> last(1);
  countInBytes<<<tilesOf(n, tile), 1>>>(last.get(), n, tile);
  return last.read().front() != 0;
}

// The prefetch of the next tile is guarded for all but a last tile of one element.
__global__ void prefetch(const int* in, int* out, int n) {
  int next = in[0];
  for (int first = 0; first < n; first += 448) {
    *out = next;
    next = first + 448 + 1 < n ? in[first + 448] : 0;
  }
}
bool lastTileOfOne(int n, int) {
  const Ints in(n, 1);
  const Ints out(1, 0);
  prefetch<<<1, 1>>>(in.get(), out.get(), n);
  return allAre(out, 1);
}

// Guards are dropped if the columns fill their tiles, whatever the rows do.
template <bool Guards>
__global__ void setMatrix(int* out, int rows, int columns) {
  const int row = static_cast<int>(blockIdx.y * 4 + threadIdx.y);
  if (!Guards || (row < rows && overall() < columns)) out[row * columns + overall()] = 1;
}
bool guardsDropped(int rows, int columns) {
  const Ints out(static_cast<std::size_t>(rows) * columns, 0);
  const dim3 grid(tilesOf(columns, 96), tilesOf(rows, 4));
  columns % 96 == 0 ? setMatrix<false><<<grid, dim3(96, 4)>>>(out.get(), rows, columns)
                    : setMatrix<true><<<grid, dim3(96, 4)>>>(out.get(), rows, columns);
  return allAre(out, 1);
}

// A block of rows by columns is held to 1024 threads before its rows are padded by one.
bool blockTooLarge(int rows, int columns) {
  const Ints out(1, 0);
  const bool fits = rows * columns <= 1024 && columns > 32;
  setPadded<<<1, fits ? rows*(columns + 1) : 1>>>(out.get(), 1);
  return allAre(out, 1);
}

// The grid is capped, and the kernel's loop covers no more than four passes. The test for that forgets the block's
// size.
__global__ void setFour(int* out, int n) {
  for (int pass = 0, i = overall(); pass < 4 && i < n; ++pass, i += blocks() * threads()) out[i] = 1;
}
bool cappedGrid(int n, int size) {
  const Ints out(n, 0);
  const int grid = std::min(tilesOf(n, size), 16);
  n <= 4 * 16 * 128 ? setFour<<<grid, size>>>(out.get(), n) : setOnes<<<grid, size>>>(out.get(), n);
  return allAre(out, 1);
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, bool (*)(int, int)> bugs{{"full-tile", fullTile},
                                                       {"spare-block", spareBlock},
                                                       {"end-mark", endMark},
                                                       {"limits-disagree", limitsDisagree},
                                                       {"gap-in-dispatch", gapInDispatch},
                                                       {"static-shared", staticSharedForgotten},
                                                       {"grid-too-high", gridTooHigh},
                                                       {"few-rows", wrongCase},
                                                       {"local-array", localArray},
                                                       {"power-of-two", paddedToPowerOfTwo},
                                                       {"misaligned", misalignedForWarps},
                                                       {"empty-split", emptySplit},
                                                       {"second-pass", secondPass},
                                                       {"warp-and-one", oneWarpAndOne},
                                                       {"queue", queueOverflows},
                                                       {"count-wraps", countWraps},
                                                       {"tile-of-one", lastTileOfOne},
                                                       {"guards-dropped", guardsDropped},
                                                       {"block-too-large", blockTooLarge},
                                                       {"capped-grid", cappedGrid}};
  return count == 4 && bugs.at(words[1])(std::stoi(words[2]), std::stoi(words[3])) ? 0 : 1;
}
