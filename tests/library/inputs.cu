// Searches over inputs within a test, the generators, and holding a kernel to a reference.
#include <heddle/compare.h>
#include <heddle/gtest.h>

#include <set>

namespace {

using heddle::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr int kTile = 352;

template <bool IsRight>
__global__ void twice(const int* in, int* out, int n) {
  const int first = static_cast<int>(blockIdx.x) * kTile;
  const bool isLast = blockIdx.x + 1 == gridDim.x;
  for (int i = static_cast<int>(threadIdx.x); i < min(kTile, n - first); i += 32) {
    const bool isWrong = !IsRight && isLast && n - first == kTile && i == 37;
    out[first + i] = isWrong ? -1 : 2 * in[first + i];
  }
}
constexpr unsigned kLineOfStore = __LINE__ - 3;

template <bool IsRight>
heddle::Buffer<int> doubled(const heddle::Array<int>& array) {
  const heddle::Buffer<int> in = array.upload();
  heddle::Buffer<int> out(array.values.size());
  if (array.size() != 0) twice<IsRight><<<(array.size() + kTile - 1) / kTile, 32>>>(in.get(), out.get(), array.size());
  return out;
}

std::vector<int> doubledOnHost(heddle::Array<int> array) {
  for (int& value : array.values) value *= 2;
  return array.values;
}

void checkVaried() {
  const heddle::Array<int> array{std::vector<int>(heddle::varied("n"), 1)};
  if (heddle::variedWord("mode") == "on" && doubled<false>(array).read() != doubledOnHost(array)) heddle::fail("wrong");
}

TEST(Vary, FindsTheSmallestAndItsTokenHoldsIt) {
  const heddle::Report report = heddle::explore({.schedules = 40, .vary = {"n=1..30000", "mode=on,off"}}, checkVaried);
  ASSERT_THAT(report, heddle::Finds(Kind::ExitStatus));
  EXPECT_THAT(report.findings[0].inputs, ElementsAre(Pair("n", "352"), Pair("mode", "on")));
  const heddle::Report again = heddle::run({.replay = report.findings[0].replay}, checkVaried);
  ASSERT_THAT(again, heddle::Finds(Kind::ExitStatus));
  EXPECT_EQ(again.findings[0].replay, report.findings[0].replay);
  EXPECT_THROW(heddle::varied("n"), std::runtime_error);
  EXPECT_THROW(heddle::explore({.vary = {"n=2..1"}}, checkVaried), std::runtime_error);
}

__global__ void sum(float* total) { atomicAdd(total, 1.0F / static_cast<float>(blockIdx.x + 3)); }

TEST(Deterministic, IsAnErrorOnlyIfAsked) {
  const auto body = [] {
    const heddle::Buffer<float> total(1, 0);
    sum<<<30, 1>>>(total.get());
    total.read();
  };
  EXPECT_THAT(heddle::explore({.schedules = 30}, body), heddle::IsClean());
  EXPECT_THAT(heddle::explore({.schedules = 30, .deterministic = true}, body), heddle::Finds(Kind::Nondeterminism));
}

TEST(Compare, PassesARightKernel) {
  const auto arrays = heddle::arrays<int>(heddle::sizes(0, 2000), heddle::Values::Small, true);
  EXPECT_THAT(heddle::compare(arrays, doubled<true>, doubledOnHost), heddle::IsClean());
}

TEST(Compare, GivesTheSmallestCaseTheElementAndItsWriter) {
  const heddle::Report report =
      heddle::compare(heddle::arrays<int>(heddle::sizes(0, 50000)), doubled<false>, doubledOnHost);
  ASSERT_THAT(report, heddle::Finds(Kind::ExitStatus));
  const heddle::Finding& finding = report.findings[0];
  EXPECT_EQ(finding.message, "element 37 of the result is -1, and the reference gives 76");
  EXPECT_THAT(finding.notes.back(), HasSubstr("is 352 elements: 1, 2, 3"));
  ASSERT_EQ(finding.locations.size(), 1);
  EXPECT_EQ(finding.locations[0].line, kLineOfStore);
  EXPECT_EQ(finding.locations[0].thread, (std::array<unsigned, 3>{5, 0, 0}));
}

__global__ void copyRows(const float* in, float* out, int columns) {
  out[blockIdx.x * columns + threadIdx.x] = in[blockIdx.x * columns + threadIdx.x];
}

TEST(Compare, FindsAKernelThatIgnoresStrides) {
  const auto storageOf = [](const heddle::Shape<2>& shape) {
    return heddle::adapter::valuesFor<float>(shape.span(), 0, false);
  };
  const auto kernel = [&](const heddle::Shape<2>& shape) {
    const heddle::Buffer<float> in(storageOf(shape));
    heddle::Buffer<float> out(shape.count());
    copyRows<<<shape.sizes[0], shape.sizes[1]>>>(in.get(), out.get(), shape.sizes[1]);
    return out;
  };
  const auto reference = [&](const heddle::Shape<2>& shape) {
    const std::vector<float> storage = storageOf(shape);
    std::vector<float> all;
    for (int row = 0; row < shape.sizes[0]; ++row) {
      for (int column = 0; column < shape.sizes[1]; ++column)
        all.push_back(storage[row * shape.strides[0] + column * shape.strides[1]]);
    }
    return all;
  };
  EXPECT_THAT(heddle::compare(heddle::shapes(1, {9, 40}, heddle::Strides::Dense), kernel, reference),
              heddle::IsClean());
  const heddle::Report report = heddle::compare(heddle::shapes(1, {9, 40}, heddle::Strides::Padded), kernel, reference);
  ASSERT_THAT(report, heddle::Finds(Kind::ExitStatus));
  EXPECT_THAT(report.findings[0].notes.back(), HasSubstr("sizes [2, 1]"));
}

TEST(Compare, SaysIfNoThreadWroteTheElementOrAFunctionThrew) {
  const auto count = heddle::sizes(1, 9);
  const auto ones = [](int n) { return std::vector<int>(n, 1); };
  const heddle::Report report = heddle::compare(count, [](int n) { return heddle::Buffer<int>(n, 0); }, ones);
  ASSERT_THAT(report, heddle::Finds(Kind::ExitStatus));
  EXPECT_EQ(report.findings[0].notes[0], "no thread has written that element");
  EXPECT_THAT(heddle::compare(
                  count, [](int) -> heddle::Buffer<int> { throw std::logic_error("own"); }, ones)
                  .refusal,
              HasSubstr("own"));
}

TEST(Arrays, HaveAwkwardValuesAndAlignments) {
  const auto arrays = heddle::arrays<float>(rc::gen::just(50), heddle::Values::Awkward, true);
  std::set<int> classes;
  std::set<std::size_t> alignments;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const heddle::Array<float> array = arrays(rc::Random(seed)).value();
    for (const float value : array.values) classes.insert(std::fpclassify(value));
    alignments.insert(reinterpret_cast<std::uintptr_t>(array.upload().get()) % 16);
  }
  EXPECT_THAT(classes, testing::UnorderedElementsAre(FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL));
  EXPECT_THAT(alignments, ElementsAre(0, 4, 8, 12));
}

}  // namespace
