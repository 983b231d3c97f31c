// A flood fill that repeats until nothing changes, with the classic bug in how it asks whether anything did.
//
// After the second barrier every thread reads `changed`. Nothing stops thread 0 from running ahead and clearing it for
// the next pass while a slower warp has yet to look. That warp sees 0 and leaves the loop early, so the table is wrong.
// It also reaches the next round's barrier while the others are at the loop's, and stays one barrier out of step. Once
// thread 0 has finished, nobody clears the flag, and the warps that are left spin for ever. volatile does not help: it
// orders nothing between threads.
#pragma once
#include <vector>

constexpr int kSide = 26;
constexpr int kCells = kSide * kSide;
constexpr int kRounds = 3;

// Each round floods another table, from springs that depend on the block.
__host__ __device__ inline bool isWall(int cell, int round) {
  return cell % kSide % 4 == 3 && (cell / kSide + cell % kSide + round) % 7 != 0;
}
__host__ __device__ inline bool isSpring(int cell, int block) { return (cell + block) % 61 == 0; }

__host__ __device__ inline bool touchesWater(const int* wet, int cell) {
  const int x = cell % kSide;
  return (x > 0 && wet[cell - 1]) || (x < kSide - 1 && wet[cell + 1]) || (cell >= kSide && wet[cell - kSide]) ||
         (cell < kCells - kSide && wet[cell + kSide]);
}

// Counts, for each thread, the cells of its own that got wet.
static __global__ void flood(int* counts) {
  __shared__ int wet[kCells];
  __shared__ int next[kCells];
  __shared__ int changed;
  const int rank = threadIdx.y * blockDim.x + threadIdx.x;
  const int threads = blockDim.x * blockDim.y;
  const int block = blockIdx.y * gridDim.x + blockIdx.x;
  int count = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (int cell = rank; cell < kCells; cell += threads) next[cell] = isSpring(cell, block);
    __syncthreads();
    do {
      if (rank == 0) changed = 0;
      for (int cell = rank; cell < kCells; cell += threads) wet[cell] = next[cell];
      __syncthreads();
      bool spread = false;
      for (int cell = rank; cell < kCells; cell += threads) {
        if (!wet[cell] && !isWall(cell, round) && touchesWater(wet, cell)) next[cell] = spread = true;
      }
      if (spread) atomicExch(&changed, 1);
      __syncthreads();
    } while (changed);
    for (int cell = rank; cell < kCells; cell += threads) count += next[cell];
  }
  counts[block * threads + rank] = count;
}

inline int wetCellsOnHost(int block) {
  int count = 0;
  for (int round = 0; round < kRounds; ++round) {
    int wet[kCells] = {};
    for (int cell = 0; cell < kCells; ++cell) count += wet[cell] = isSpring(cell, block);
    for (int before = -1; before != count;) {
      before = count;
      for (int cell = 0; cell < kCells; ++cell) {
        if (!wet[cell] && !isWall(cell, round) && touchesWater(wet, cell)) count += wet[cell] = 1;
      }
    }
  }
  return count;
}

// Launches the fill, and says whether every block got the right answer.
inline bool floodIsRight(dim3 grid, dim3 shape) {
  const size_t threads = shape.x * shape.y;
  std::vector<int> counts(grid.x * grid.y * threads);
  int* onDevice = nullptr;
  cudaMalloc(&onDevice, counts.size() * sizeof(int));
  flood<<<grid, shape>>>(onDevice);
  cudaMemcpy(counts.data(), onDevice, counts.size() * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(onDevice);
  for (size_t block = 0; block < counts.size() / threads; ++block) {
    int total = 0;
    for (size_t rank = 0; rank < threads; ++rank) total += counts[block * threads + rank];
    if (total != wetCellsOnHost(static_cast<int>(block))) return false;
  }
  return true;
}
