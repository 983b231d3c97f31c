// expect: data-race
// build: -rdc=true -lcudadevrt
// Launches that are fired and forgotten are not ordered with each other.
#include "case.h"

__global__ void add(int* total) { ++*total; }  // <- here

__global__ void parent(int* total) {
  for (int i = 0; i < 2; ++i) add<<<1, 1, 0, BUG(cudaStreamFireAndForget) FIX(0)>>>(total);
}

int main() {
  int* total = filled(1);
  parent<<<1, 1>>>(total);
  return verdict(first(total) == 2);
}
