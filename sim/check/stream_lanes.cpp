#include "check/stream_lanes.h"

#include <fmt/format.h>

#include "check/describe.h"

namespace heddle {
namespace {

StreamLane laneOf(const Operations& operations, const Operation& cited) {
  if (cited.role == Role::HostAccess) return {"the host", {locate(cited.issuedAt, "access")}};
  constexpr std::uint32_t kAround = 4;
  StreamLane lane{cited.stream == 0 ? "the default stream" : fmt::format("stream {}", cited.stream)};
  for (const std::shared_ptr<Operation>& work : operations.allUnsettled()) {
    if (work->stream != cited.stream || work->sequence + kAround < cited.sequence ||
        work->sequence > cited.sequence + kAround)
      continue;
    if (work.get() == &cited) lane.cited = lane.work.size();
    lane.work.push_back(locate(work->issuedAt, work->kernel != nullptr
                                                   ? fmt::format("{:.80}{}", work->kernel->name, describeShape(*work))
                                                   : work->what));
  }
  return lane;
}

}  // namespace

std::vector<StreamLane> lanesOf(const Operations& operations, const Operation& earlier, const CheckedAccess& later) {
  return {laneOf(operations, earlier), later.host != nullptr ? StreamLane{"the host", {locate(*later.host, "access")}}
                                                             : laneOf(operations, *later.operation)};
}

}  // namespace heddle
