#include <rapidcheck/gtest.h>

#include "search/run.h"

namespace heddle {
namespace {

// Stream 0 is the legacy one, 1 and 2 wait for it, and 3 does not.
RC_GTEST_PROP(Streams, RunAllThatIsWaitedForAndNothingBeforeWhatItFollows, (std::uint64_t seed)) {
  const auto below = [](int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); };
  Device device;
  heddle::Run run({.plan = {{}, kRandom, {seed}}}, device);
  device.follow(run);
  const Baton baton(device.threads());
  Streams& streams = device.streams();
  std::array<Stream, 4> own;
  std::array<Stream*, 4> all{&streams.legacy(0)};
  for (int i = 1; i < 4; ++i) {
    own[i].id = streams.newId();
    own[i].blocking = i != 3;
    all[i] = &own[i];
  }
  Clock done;
  const auto hasRun = [&](const Clock& position) {
    return std::ranges::all_of(all, [&](const Stream* stream) { return done[stream->id] >= position[stream->id]; });
  };
  const auto work = [&] {
    const Operation& running = device.agents().running();
    done.raise(running.stream, done[running.stream] + 1);
    RC_ASSERT(hasRun(running.after));
  };
  for (int steps = below(40); steps > 0; --steps) {
    Stream& stream = *all[below(4)];
    const int action = below(8);
    if (action < 5) {
      streams.enqueue(stream, {"work", {}, work}, device.threads().release());
    } else if (action < 7) {
      streams.waitFor(stream, StreamPosition(all[below(4)]->position));
    } else {
      const StreamPosition position = streams.workOf(stream);
      device.agents().await(position);
      RC_ASSERT(hasRun(position.after));
    }
  }
  device.drain();
  RC_ASSERT(streams.waiting() == 0U);
  RC_ASSERT(device.operations().allSettled());
}

}  // namespace
}  // namespace heddle
