#include <fmt/format.h>
#include <gmock/gmock.h>

#include "process/host_addresses.h"
#include "process/journal.h"

namespace heddle {
namespace {

TEST(Journal, KeepsWhatAnOpenSectionFound) {
  Journal journal;
  const Journal::Section root = journal.open(true);
  const Journal::Section child = journal.open(false);
  journal.noteFinding(root, 0, {.message = "early"});
  journal.noteFinding(child, 0, {.message = "child's", .causes = {0}});
  EXPECT_TRUE(journal.read().rootIsOpen);
  journal.close(root, {.findings = {{.message = "final"}}, .steps = 9});

  const auto [result, rootIsOpen, shown, wasJoined] = journal.read();
  EXPECT_FALSE(rootIsOpen);
  EXPECT_EQ(result.steps, 9U);
  ASSERT_EQ(result.findings.size(), 2U);
  EXPECT_EQ(result.findings[0].message, "final");
  EXPECT_THAT(result.findings[1].causes, testing::ElementsAre(1));
  EXPECT_THAT(result.unfinished, testing::HasSubstr("child"));
  journal.rewind({});
  EXPECT_TRUE(journal.read().result.findings.empty());
}

TEST(HostAddresses, AreMaskedAndNoOtherNumberIs) {
#ifdef HEDDLE_CHECKED
  GTEST_SKIP() << "AddressSanitizer has a heap of its own";
#endif
  const auto heap = std::make_unique<int>();
  const std::string others = fmt::format("{:#x} 123456789012345 deadbeefdeadbeef", windows().begin + 512);
  EXPECT_EQ(maskHostAddresses(fmt::format("{} {}, {}", fmt::ptr(heap.get()), addressOf(&others), others)),
            "<host address> <host address>, " + others);
}

}  // namespace
}  // namespace heddle
