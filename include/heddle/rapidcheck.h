// Generators for RapidCheck, so that a property's input, launch shape and schedule shrink together.
#pragma once
#include <rapidcheck.h>

#include <cstdlib>
#include <iostream>

#include "generators.h"

namespace heddle {

struct LaunchShape {
  unsigned blocks = 1;
  unsigned threads = 1;  // in each block

  unsigned total() const { return blocks * threads; }
};

inline std::ostream& operator<<(std::ostream& out, const LaunchShape& shape) {
  return out << "<<<" << shape.blocks << ", " << shape.threads << ">>>";
}

// Shapes of any size up to these, which shrink towards one thread.
inline rc::Gen<LaunchShape> launchShapes(unsigned mostBlocks, unsigned mostThreads) {
  const auto upTo = [](unsigned most) { return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1U, most + 1)); };
  return rc::gen::apply([](unsigned blocks, unsigned threads) { return LaunchShape{blocks, threads}; },
                        upTo(mostBlocks), upTo(mostThreads));
}

// A seeded schedule. It shrinks to the fast schedule, or else to any small seed that fails too.
inline rc::Gen<Schedule> schedules(Warps warps = Warps::Independent) {
  constexpr std::uint64_t kSmallSeeds = 16;
  const auto seeded = [=](std::uint64_t seed) { return Schedule{seed, warps}; };
  return rc::gen::shrink(
      rc::gen::map(rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>())), seeded),
      [=](const Schedule& schedule) {
        std::vector<Schedule> simpler;
        if (schedule.seed) simpler.push_back({std::nullopt, warps});
        for (std::uint64_t seed = 0; seed < std::min(kSmallSeeds, schedule.seed.value_or(0)); ++seed)
          simpler.push_back(seeded(seed));
        return rc::seq::fromContainer(simpler);
      });
}

namespace adapter {

// RapidCheck shows the log of the case that it has shrunk to. Outside a property, that log is stderr.
inline void logForProperty(const Report& report) {
  if (&RC_LOG() == &std::cerr) return;
  for (const Finding& finding : report.findings) {
    if (isFailure(finding) && finding.cause.empty()) RC_LOG() << describe(finding, report);
  }
  suspect(report);
}

inline std::uint64_t seedOfProperty() {
  return &RC_LOG() != &std::cerr ? rc::detail::configuration().testParams.seed : 0;
}

// RapidCheck reads its settings when the first property begins.
inline void repeatInputs(std::uint64_t seed) {
  const char* given = std::getenv("RC_PARAMS");
  if (seed != 0)
    setenv("RC_PARAMS", (std::string(given != nullptr ? given : "") + " seed=" + std::to_string(seed)).c_str(), 1);
}

inline const bool kLogging = (observe(logForProperty), repeatInputs(shareSeeds(seedOfProperty)), true);

}  // namespace adapter
}  // namespace heddle

template <>
struct rc::Arbitrary<heddle::LaunchShape> {
  static rc::Gen<heddle::LaunchShape> arbitrary() { return heddle::launchShapes(4, 256); }
};

template <>
struct rc::Arbitrary<heddle::Schedule> {
  static rc::Gen<heddle::Schedule> arbitrary() { return heddle::schedules(); }
};
