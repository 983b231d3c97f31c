// What a program has left undone by the end of a run: statuses that it has not looked at, and memory not freed.
#include <dlfcn.h>
#include <fmt/format.h>

#include "abi/hooks.h"
#include "api/api.h"
#include "check/places.h"

using namespace heddle;

namespace {

bool isOwnFunction(const void* function) {
  Dl_info own{};
  Dl_info other{};
  return dladdr(reinterpret_cast<void*>(&isOwnFunction), &own) != 0 && dladdr(function, &other) != 0 &&
         own.dli_fbase == other.dli_fbase;
}

// With these, what the call asks for is so already, or the call is a question.
bool leavesNothingUndone(int status) {
  constexpr std::array kHarmless{cudaErrorNotReady, cudaErrorPeerAccessAlreadyEnabled, cudaErrorPeerAccessNotEnabled,
                                 cudaErrorHostMemoryAlreadyRegistered};
  return std::ranges::count(kHarmless, status) != 0;
}

}  // namespace

void __heddle::__heddle_sim_host_ignores(int status, const char* name, const void* function) {
  if (status == 0 || leavesNothingUndone(status) || hostThread().failureIsReported || Baton::isHeld() ||
      (function != nullptr && !isOwnFunction(function)))
    return;
  Device& device = programsDevice();
  const Baton baton(device.threads(), __builtin_frame_address(0));
  if (device.execution().anyHasFailed()) return;
  const bool isRuntimes = std::string_view(name).starts_with("cuda");
  const HostStack at = HostStack::from(__builtin_frame_address(0));
  const void* heededBy = isRuntimes ? &hostThread() : nullptr;
  std::vector<Rejection>& all = device.run().rejections;
  const auto known = std::ranges::find_if(
      all, [&](const Rejection& one) { return one.place == at.digest() && one.heededBy == heededBy; });
  if (known != all.end()) return void(++known->count);
  Finding finding{
      .message = fmt::format(
          "{}() was rejected with {}, so its work was not done, and nothing looks at that", name,
          isRuntimes ? cudaGetErrorName(static_cast<cudaError_t>(status)) : fmt::format("status {}", status)),
      .locations = {locate(at, "called here")},
      .help = isRuntimes ? "check the status that it returns, or cudaGetLastError(), and mend its arguments"
                         : "check the status that it returns, and mend its arguments"};
  all.push_back({at.digest(), heededBy, std::move(finding)});
}

void heddle::heedRejections() {
  if (Baton::isHeld()) return;
  Device& device = programsDevice();
  const Baton baton(device.threads(), __builtin_frame_address(0));
  std::erase_if(device.run().rejections, [](const Rejection& one) { return one.heededBy == &hostThread(); });
}

void heddle::reportLeaks(Device& device, bool onlyScoped) {
  if (!device.run().machine.leaks || device.run().stopped) return;
  device.allocations().forEachLive([&](const Allocation& allocation) {
    const bool isProgramsOwn = allocation.madeInKernel != nullptr || !allocation.madeAt.addresses().empty();
    if (!isProgramsOwn || allocation.unborn || allocation.scoped != onlyScoped ||
        allocation.kind == MemoryKind::Registered || allocation.kind == MemoryKind::Reserved)
      return;
    const FindingKey key{Kind::Leak, Severity::Error, {addressOf(allocation.madeInKernel), allocation.madeAt.digest()}};
    device.run().log.add(key, [&] {
      return Finding{.message = describeAllocation(allocation) + " was never freed",
                     .locations = {whereMade(allocation)}};
    });
  });
}
