#include "api/host_side.h"

#include <fmt/format.h>

namespace heddle {
namespace {

std::string describe(const HostObject& object) {
  using enum HostObject::Kind;
  return fmt::format("the host's {} of {}",
                     object.kind == Block   ? "heap block"
                     : object.kind == Local ? "local variable"
                                            : "global variable",
                     countOf(object.range.size, "byte"));
}

}  // namespace

HostSide::HostSide(const Call& call, Range range, const char* role) : role_(role) {
  using enum HostObject::Kind;
  if (inWindow(range.begin)) return;
  object_ = hostObjectAt(range.begin, call.stack());
  isValid_ = object_.kind == Unknown || object_.range.holds(range);
  if (isValid_) return;
  // CUDA knows nothing of the host's objects, so the call does not fail.
  if (object_.kind == Freed || object_.kind == Unmapped) {
    call.report(cudaSuccess, Kind::UseAfterFree,
                {.message = fmt::format("the {} is host memory that has been freed, or was never allocated", role)});
    return;
  }
  call.report(
      cudaSuccess, Kind::OutOfBounds,
      {.message = fmt::format("the {} is {} from byte {} of {}, and does not fit", role, countOf(range.size, "byte"),
                              range.begin - object_.range.begin, describe(object_)),
       .help = "a copy's size is in bytes, and both of its sides must have that many"});
}

bool HostSide::isStillValid(Device& device) const {
  if (isStillThere(object_)) return true;
  const HostStack& stack = device.agents().running().issuedAt;
  device.run().log.add({Kind::UseAfterFree, Severity::Error, {stack.digest()}}, [&] {
    return Finding{
        .message = fmt::format("the {} is {}, which is gone by the time that the copy runs", role_, describe(object_)),
        .locations = {locate(stack, "copied here")},
        .help = "a graph or a stream keeps only the address: let the buffer live until the copy has been waited for"};
  });
  return false;
}

}  // namespace heddle
