// The readers of whole modules and of their images: on what is well formed, on damage, and at their limits.
#include <gmock/gmock.h>
#include <lz4.h>
#include <rapidcheck/gtest.h>
#include <zstd.h>

#include "abi/image.h"
#include "fuzz.h"
#include "syntax/image.h"
#include "syntax/module.h"

namespace {
namespace modules {

using namespace heddle::ptx;

constexpr std::string_view kHead = ".version 8.0\n.target sm_90\n.address_size 64\n";

std::string sample() {
  return std::string(kHead) + R"(.file 1 "a.cu"
.global .align 4 .u32 table[2][2] = {{1, 2}, {3}};
.const .u64 link = generic(table) + 4;
.extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
.visible .entry k(.param .align 8 .b8 p[16]) .maxntid 64, 2 {
  .reg .b32 %r<4>;
  .loc 1 7 3, function_name name, inlined_at 1 9 1
again:
  { .param .b32 x; call (x), vprintf, (a, b); }
  @%p bra again;
}
.section .debug_str { name: .b8 102, 0 }
)";
}

std::string fatbinOf(const std::string& text, std::uint64_t flags, std::uint32_t architecture = 90) {
  std::string stored(2 * text.size() + 100, '\0');
  const auto size = static_cast<int>(text.size());
  stored.resize(flags == 0x8000 ? ZSTD_compress(stored.data(), stored.size(), text.data(), size, 1)
                                : LZ4_compress_default(text.data(), stored.data(), size, 2 * size + 100));
  if (flags == 0) stored = text;
  const std::array<std::uint64_t, 9> words{64 + stored.size(),
                                           1 | std::uint64_t{64} << 32,
                                           stored.size(),
                                           stored.size(),
                                           std::uint64_t{architecture} << 32,
                                           0,
                                           flags,
                                           0,
                                           text.size()};
  return std::string(heddle::kFatbinMark).append(reinterpret_cast<const char*>(words.data()), sizeof words) + stored;
}

TEST(PtxModule, HoldsWhatWasWritten) {
  const ModuleText module = readModule(sample());
  EXPECT_EQ(module.target.architecture, 90U);
  EXPECT_EQ(module.files.at(1), "a.cu");
  EXPECT_EQ(module.strings.at("name"), "f");
  EXPECT_EQ(module.variables.at(0).size(), 16U);
  EXPECT_EQ(module.variables.at(0).initial.at(8), 3);
  EXPECT_EQ(module.variables.at(1).pointers.at(0).addend, 4);
  EXPECT_FALSE(module.routines.at(0).body);
  EXPECT_THAT(module.routines.at(1).directives,
              testing::Contains(testing::Pair(testing::_, testing::ElementsAre(64, 2))));
}

TEST(PtxModule, IsRefusedPastItsLimits) {
  for (const auto& [text, cause] : {std::pair(".entry k() " + std::string(kDeepestScope + 2, '{'), "256"),
                                    {".global .b8 x[4294967297];", "4 GiB"},
                                    {".global .b8 x[65536][65536][65536][65536];", "4 GiB"},
                                    {".address_size 32", "32-bit"}}) {
    EXPECT_THAT([&] { readModule(std::string(kHead) + text); },
                testing::ThrowsMessage<Unsupported>(testing::HasSubstr(cause)));
  }
}

RC_GTEST_PROP(PtxModule, IsReadOrRefusedWhateverTheDamage, ()) {
  try {
    const ModuleText module = readModule(mutated(
        sample(), {"{", "}", "[]", "[99999999999999999999]", "<4000000000>", "=", ".align 0", ".v4", "\"", "/*", ";"}));
    for (const Declaration& variable : module.variables) {
      RC_ASSERT(variable.size() <= kMostVariableBytes);
      RC_ASSERT(variable.initial.size() <= variable.size());
    }
  } catch (const Unsupported& refusal) {
    RC_ASSERT(*refusal.what() != '\0');
  }
}

TEST(Fatbin, GivesItsPtx) {
  for (const std::uint64_t flags : {0, 0x2000, 0x8000})
    EXPECT_THAT(textsOf(fatbinOf(sample(), flags)), testing::ElementsAre(sample()));
  EXPECT_THAT([] { textsOf(fatbinOf(sample(), 0, 100)); },
              testing::ThrowsMessage<Unsupported>(testing::HasSubstr("no PTX for sm_90")));
}

RC_GTEST_PROP(Fatbin, IsReadOrRefusedWhateverTheDamage, ()) {
  std::string image = fatbinOf(sample(), *rc::gen::element(0, 0x2000, 0x8000));
  image.at(below(100)) = static_cast<char>(below(256));
  try {
    RC_ASSERT(textsOf(below(2) == 0 ? image : mutated(image, {std::string(8, '\xff')})).size() == 1U);
  } catch (const Unsupported& refusal) {
    RC_ASSERT(*refusal.what() != '\0');
  }
}

}  // namespace modules
}  // namespace
