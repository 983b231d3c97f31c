// changed_flag.h has the kernel and tells the story. With any argument, it runs 26x26 blocks of 16x26 threads.
#include "changed_flag.h"
#include "scenario.h"

int main(int argc, char** /*argv*/) {
  return verdict(argc > 1 ? floodIsRight(dim3(kSide, kSide), dim3(16, kSide)) : floodIsRight(1, dim3(16, 6)));
}
