// explore: livelock
// gpu: may-hang
// Each block waits for the one before it. Nothing promises that blocks start in order, so take a ticket instead.
#include "case.h"

__global__ void chain(int* tickets, int* turn) {
  int place = BUG(blockIdx.x) FIX(atomicAdd(tickets, 1));
  while (atomicAdd(turn, 0) != place) {
  }  // <- here
  atomicAdd(turn, 1);
}

int main() {
  int* turn = filled(1);
  chain<<<300, 1>>>(filled(1), turn);
  return verdict(first(turn) == 300);
}
