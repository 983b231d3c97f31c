// The pieces of a pool that an allocator has marked.
#include <heddle/annotate.h>
#include <heddle/gtest.h>

using heddle::Finds;
using heddle::IsClean;
using heddle::Kind;

namespace {

__global__ void fill(int* piece) { piece[threadIdx.x] = 1; }

// The body gets a pool whose first 50 words are a piece.
heddle::Report withPiece(const std::function<void(int*)>& body, heddle::Engine engine = heddle::Engine::Scalar) {
  return heddle::run({.engine = engine}, [&] {
    int* pool = nullptr;
    cudaMallocManaged(&pool, 4096);
    cudaMemsetAsync(pool, 0, 4096);
    heddle::mark_pool(pool, 2048);
    heddle::mark_allocated(pool, 50 * sizeof(int));
    body(pool);
  });
}

TEST(Pool, WorkCountsAsOfItsIssue) {
  const auto reuse = [](int* pool) {
    fill<<<1, 50>>>(pool);
    heddle::mark_freed(pool);
    heddle::mark_allocated(pool + 10, 90 * sizeof(int));
    fill<<<1, 90>>>(pool + 10);
    heddle::mark_freed(pool + 10);
    fill<<<1, 64>>>(pool + 512);
  };
  EXPECT_THAT(withPiece(reuse), IsClean());
}

TEST(Pool, AnOverrunIsFoundInBothEngines) {
  for (const heddle::Engine engine : {heddle::Engine::Scalar, heddle::Engine::AlwaysWide}) {
    const auto report = withPiece([](int* pool) { fill<<<1, 51>>>(pool); }, engine);
    ASSERT_THAT(report, Finds(Kind::OutOfBounds));
    EXPECT_THAT(report.findings[0].message, testing::HasSubstr("`piece[50]`, byte 200 of a pool's piece of 200 bytes"));
  }
}

TEST(Pool, AStaleUseIsFoundEvenIfThePieceComesBack) {
  const auto stale = [](int* pool) {
    heddle::mark_freed(pool);
    fill<<<1, 1>>>(pool);
    heddle::mark_allocated(pool, 8);
  };
  EXPECT_THAT(withPiece(stale), Finds(Kind::UseAfterFree));
}

TEST(Pool, CopiesAndTheHostAreHeldToIt) {
  EXPECT_THAT(withPiece([](int* pool) { EXPECT_EQ(cudaMemset(pool + 40, 0, 44), cudaSuccess); }),
              Finds(Kind::OutOfBounds));
  EXPECT_THAT(withPiece([](int* pool) { cudaDeviceSynchronize(), pool[50] = 1; }), Finds(Kind::OutOfBounds));
}

TEST(Pool, TheAllocatorsOwnMistakesAreFound) {
  EXPECT_THAT(withPiece([](int* pool) { heddle::mark_allocated(pool + 49, 8); }), Finds(Kind::ApiMisuse));
  EXPECT_THAT(withPiece([](int* pool) { heddle::mark_allocated(pool + 511, 8); }), Finds(Kind::ApiMisuse));
  EXPECT_THAT(withPiece([](int* pool) { heddle::mark_freed(pool + 1); }), Finds(Kind::InvalidPointer));
  EXPECT_THAT(withPiece([](int* pool) { heddle::mark_freed(pool), heddle::mark_freed(pool); }),
              Finds(Kind::UseAfterFree));
}

}  // namespace
