// A structure-factor sum: each thread adds up one reflection over all atoms, which the block loads a tile at a time.
//
// The barrier after the load lets nobody read a tile too early. But nothing keeps a fast warp from loading the next
// tile while a slow one still reads this one. The fix is a second barrier, before the tile is overwritten.
#include <cmath>

#include "scenario.h"

__global__ void structureFactors(const float* positions, int atoms, float* factors) {
  extern __shared__ float tile[];
  float sum = 0;
  for (int first = 0; first < atoms; first += blockDim.x) {
    tile[threadIdx.x] = positions[first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < blockDim.x; ++k) sum += cospif(2 * threadIdx.x * tile[k]);
  }
  factors[threadIdx.x] = rintf(sum);
}

int main() {
  const int atoms = 256, reflections = 64;
  // The atoms are evenly spaced, so all reflections but the first cancel.
  const float* positions = managed<float>(atoms, [=](int i) { return static_cast<float>(i) / atoms; });
  float* factors = managed<float>(reflections, [](int) { return 0; });
  structureFactors<<<1, reflections, reflections * sizeof(float)>>>(positions, atoms, factors);
  return verdict(factors, reflections, [=](int h) { return h == 0 ? atoms : 0; });
}
