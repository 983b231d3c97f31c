// expect: clean
// The thread that draws the last ticket has seen every other increment, so its plain store follows them.
#include "case.h"

__global__ void draw(unsigned* tickets) {
  if (atomicAdd(tickets, 1) == gridDim.x * blockDim.x - 1) *tickets = 0;
}

int main() {
  unsigned* tickets = filled<unsigned>(1);
  draw<<<4, 40>>>(tickets);
  return verdict(first(tickets) == 0);
}
