// Wide code fetches from a plane a warp at a time, and must give the bits that one thread's fetch does.
#include <gtest/gtest.h>
#include <heddle/heddle.h>

#include <bit>

namespace {

constexpr int kWidth = 19;
constexpr int kHeight = 7;
constexpr int kThreads = 1024;

// Some warps stay at the centres of texels, and some go past the edges.
__global__ void fetch(cudaTextureObject_t plane, float2 scale, uint2* out) {
  const int t = threadIdx.x;
  const float step = t < 256 ? 1 : t < 512 ? 0.25F : 0.137F;
  const float start = t < 128 ? 0.5F : -1.5F;
  const float2 texel = tex2D<float2>(plane, (start + t % 173 * step) * scale.x, (start + t / 16 % 13 * step) * scale.y);
  out[t] = {__float_as_uint(texel.x), __float_as_uint(texel.y)};
}

std::vector<unsigned> fetched(heddle::Engine engine, const cudaTextureDesc& how) {
  std::vector<unsigned> words;
  const heddle::Report report = heddle::run({.engine = engine}, [&] {
    std::vector<float> values(64 * kHeight);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 11 == 0 ? -0.0F : static_cast<float>(i * i) / 7;
    values[2] = 1e-40F;
    const heddle::Buffer<float> texels(values);
    const heddle::Buffer<unsigned> out(2 * kThreads, 0);
    cudaResourceDesc resource{cudaResourceTypePitch2D};
    resource.res.pitch2D = {texels.get(), cudaCreateChannelDesc<float2>(), kWidth, kHeight, 256};
    cudaTextureObject_t plane = 0;
    ASSERT_EQ(cudaCreateTextureObject(&plane, &resource, &how, nullptr), cudaSuccess);
    const float2 scale = how.normalizedCoords != 0 ? float2{1.0F / kWidth, 1.0F / kHeight} : float2{1, 1};
    fetch<<<1, kThreads>>>(plane, scale, reinterpret_cast<uint2*>(out.get()));
    words = out.read();
  });
  EXPECT_TRUE(report.findings.empty()) << report;
  return words;
}

TEST(Textures, BothEnginesGiveTheSameBits) {
  for (const auto mode : {cudaAddressModeClamp, cudaAddressModeBorder, cudaAddressModeWrap, cudaAddressModeMirror}) {
    for (const auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
      for (const int normalised : {0, 1}) {
        cudaTextureDesc how{{mode, mode}, filter};
        how.normalizedCoords = normalised;
        const std::vector<unsigned> expected = fetched(heddle::Engine::Scalar, how);
        // These two are an H200's.
        EXPECT_EQ(expected.at(0), 0x80000000);
        EXPECT_EQ(expected.at(2), filter == cudaFilterModePoint ? 0x116c2U : 0U);
        EXPECT_EQ(expected.at(3), std::bit_cast<unsigned>(9.0F / 7));
        EXPECT_EQ(fetched(heddle::Engine::AlwaysWide, how), expected) << mode << filter << normalised;
      }
    }
  }
}

}  // namespace
