#include "process/progress.h"

#include <gmock/gmock.h>

namespace heddle {
namespace {

TEST(Progress, WritesALineToALogNowAndThen) {
  Gauge gauge;
  ProgressLine line(gauge, 0);
  gauge.begin("void (anonymous namespace)::blur<3>(int*)", 1000);
  EXPECT_EQ(line.at(0), "");
  gauge.done = 100;
  EXPECT_EQ(line.at(9), "");
  EXPECT_EQ(line.at(10), "heddle: 10 s, launch 1, blur: 100 of 1000 blocks, about 90 s left\n");
  EXPECT_EQ(line.at(39), "");
  EXPECT_EQ(line.at(40), "heddle: 40 s, launch 1, blur: 100 of 1000 blocks, about 6 min left\n");
  gauge.end();
  EXPECT_EQ(line.at(100), "");
}

TEST(Progress, DropsWholeScopesOfALongName) {
  Gauge gauge;
  gauge.begin("void cuco::hyperloglog_ns::detail::add_shmem_vectorized<4>(int*)", 8);
  EXPECT_EQ(whereItIs(gauge), "detail::add_shmem_vectorized: 0 of 8 blocks");
}

TEST(Progress, KeepsToOneLineOfATerminalWhileTheHostWaits) {
  Gauge gauge;
  ProgressLine line(gauge, 31);
  gauge.begin("scan(int*)", 8);
  EXPECT_EQ(line.at(0.5), "");
  EXPECT_EQ(line.at(1), "\r\x1b[Kheddle: 1 s, launch 1, scan: 0\r");
  EXPECT_TRUE(gauge.isOnScreen);
  ++gauge.rests;
  EXPECT_EQ(line.at(2), "");
}

}  // namespace
}  // namespace heddle
