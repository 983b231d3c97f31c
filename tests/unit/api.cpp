#include "api/api.h"

#include <gtest/gtest.h>

#include "search/run.h"

namespace heddle {
namespace {

// The program's device is never destroyed, and a process can hold only one, so each test forks.
void expectInChild(bool (*holds)()) {
  const auto check = [&] {
    Run run({}, programsDevice());
    programsDevice().follow(run);
    std::_Exit(holds() ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(Sizes, ThatOverflowFindNoRoom) {
  expectInChild([] {
    void* pointer = nullptr;
    std::size_t pitch = 0;
    cudaPitchedPtr box{};
    return cudaMallocPitch(&pointer, &pitch, SIZE_MAX, 1) == cudaErrorMemoryAllocation &&
           cudaMalloc3D(&box, {4, std::size_t{1} << 32, std::size_t{1} << 32}) == cudaErrorMemoryAllocation &&
           cudaMalloc(&pointer, 4) == cudaSuccess &&
           cudaMemset2D(pointer, 4, 0, 4, (std::size_t{1} << 62) + 1) == cudaErrorInvalidValue;
  });
}

TEST(LastError, IsTakenOnce) {
  expectInChild([] {
    return cudaSetDevice(1) == cudaErrorInvalidDevice && cudaGetLastError() == cudaErrorInvalidDevice &&
           cudaGetLastError() == cudaSuccess;
  });
}

}  // namespace
}  // namespace heddle
