// torch.distributed. A collective is one more operator in its stream, and gloo's code for the CPU carries it out.
#pragma once
#include <torch/csrc/distributed/c10d/Work.hpp>
#include <torch/csrc/distributed/c10d/reducer_timer.hpp>

#include "stretches.h"

namespace heddle {

inline constexpr std::array kCollectives{"allreduce_",      "allreduce_coalesced_",  "broadcast_",    "reduce_",
                                         "allgather_",      "_allgather_base_",      "gather_",       "scatter_",
                                         "reduce_scatter_", "_reduce_scatter_base_", "alltoall_base_"};

inline bool isCollective(const c10::FunctionSchema& schema) { return schema.name().starts_with("c10d::"); }

// Their schemas do not say.
inline bool isFilledByCollective(const c10::FunctionSchema& schema, const c10::Argument& argument) {
  return isCollective(schema) && !argument.name().starts_with("input");
}

// Waits for it, since its bytes are the host's only for now. Its future then has the device's tensors.
template <class ToDevice>
void finishCollective(const c10::FunctionSchema& schema, torch::jit::Stack& stack, ToDevice toDevice) {
  if (!isCollective(schema)) return;
  const auto work = stack.back().toCustomClass<c10d::Work>();
  work->wait();
  if (schema.returns().size() == 1 || !stack.rbegin()[1].isTensorList()) return;
  IValue results = stack.rbegin()[1];
  toDevice(results);
  const auto future = c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors());
  future->markCompleted(results);
  stack.back() = c10d::Work::create_from_future(future);
}

// DistributedDataParallel must have one for the device, and takes "unknown" for an answer.
struct NoTimer : c10d::Timer {
  explicit NoTimer(c10::Device /*device*/) {}
  std::optional<std::int64_t> measureDifference(Event /*start*/, Event /*end*/) override { return std::nullopt; }
};
inline const c10d::RegistererTimerRegistry kTimer(c10::kCUDA, c10d::TimerRegistry(),
                                                  c10d::RegistererTimerRegistry::DefaultCreator<NoTimer>);

}  // namespace heddle
