// changed_flag.h has the kernel and tells the story. A second argument, "full", runs 26x26 blocks of 16x26 threads.
#include "changed_flag.h"
#include "scenario.h"

int main(int argc, char** argv) {
  const std::string variant = chooseVariant(argc, argv, {"broken", "volatile", "third-barrier", "syncthreads-or"});
  const bool full = argc > 2 && std::string(argv[2]) == "full";
  const auto check = variant == "broken"          ? floodIsRight<Fix::None>
                     : variant == "volatile"      ? floodIsRight<Fix::Volatile>
                     : variant == "third-barrier" ? floodIsRight<Fix::ThirdBarrier>
                                                  : floodIsRight<Fix::SyncthreadsOr>;
  return verdict(full ? check(dim3(kSide, kSide), dim3(16, kSide)) : check(1, dim3(16, 6)));
}
