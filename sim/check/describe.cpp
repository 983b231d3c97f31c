#include "check/describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "abi/async_proxy.h"
#include "abi/atomic_ops.h"
#include "base/names.h"
#include "math/formats.h"

namespace heddle {
namespace {

// Visits the frames from the innermost outwards, until `visit` returns false.
template <class Visit>
void walk(const Frame* frame, const CallFrame* calls, Visit visit) {
  for (;; frame = calls->site->frame, calls = calls->caller) {
    for (; frame != nullptr; frame = frame->caller) {
      if (!visit(*frame)) return;
    }
    if (calls == nullptr) return;
  }
}

SourceLine lineOf(const Frame& frame) {
  return {frame.file, frame.directory, frame.function, frame.line, frame.column};
}

}  // namespace

const Frame* userFrame(const Frame* frame, const CallFrame* calls) {
  const Frame* found = frame;
  walk(frame, calls, [&](const Frame& candidate) {
    if (candidate.inLibrary == 0) found = &candidate;
    return candidate.inLibrary != 0;
  });
  return found;
}

Location locate(const Frame* frame, std::string label, const CallFrame* calls) {
  constexpr std::size_t kMostCallers = 16;
  Location location;
  location.label = std::move(label);
  const Frame* cited = userFrame(frame, calls);
  if (cited == nullptr) return location;
  static_cast<SourceLine&>(location) = lineOf(*cited);
  bool reached = false;
  walk(frame, calls, [&](const Frame& next) {
    if (reached && (next.inLibrary == 0 || cited->inLibrary != 0)) location.callers.push_back(lineOf(next));
    reached = reached || &next == cited;
    location.accepts |= next.accepts;
    return location.callers.size() < kMostCallers;
  });

  location.inLibrary = cited->inLibrary != 0;
  return location;
}

Location locate(const Site& site, std::string label, const Thread& thread) {
  Location location = locate(site.frame, std::move(label), thread.calls);
  location.thread = std::to_array(thread.index);
  location.block = std::to_array(thread.block->index);
  return location;
}

Location locate(const Recurrence& recurrence, std::string label, const LaunchSpec& spec) {
  Location location = locate(recurrence.site->frame, std::move(label));
  location.thread = coordinates(recurrence.rank, spec.block);
  location.block = coordinates(recurrence.block, spec.grid);
  return location;
}

Location locate(const HostStack& stack, std::string label) {
  Location location;
  location.label = std::move(label);
  location.hostStack = stack.addresses();
  return location;
}

Finding findingAt(const Launch& launch, const Site& site, std::string message, std::string label) {
  Finding finding;
  finding.message = std::move(message);
  finding.kernel = launch.spec().kernel->name;
  finding.locations.push_back(locate(site, std::move(label), Launch::running()));
  return finding;
}

Finding findingAt(const Launch& launch, const Site& site, std::string message, std::string label, Location earlier) {
  Finding finding = findingAt(launch, site, std::move(message), std::move(label));
  finding.locations.insert(finding.locations.begin(), std::move(earlier));
  return finding;
}

Log::Accesses sourcesOf(const Site& site, const Launch& launch) {
  return {site.outline, site.sources, launch.spec().serial};
}

Log::Accesses asSource(const Site& site, const Launch& launch) {
  return {site.outline, std::uint64_t{1} << site.sourceBit, launch.spec().serial};
}

std::uint32_t reportAt(Log& log, const Launch& launch, Kind kind, const Site& site, const std::string& message,
                       const char* label, const char* help, bool mayFollowRace) {
  const std::size_t known = log.findings().size();
  const std::uint32_t index = log.add(keyAt(kind, &site), [&] {
    Finding finding = findingAt(launch, site, message, label);
    finding.help = help;
    return finding;
  });
  if (mayFollowRace && index >= known) log.holdFor(index, &site);
  return index;
}

void blameFrom(Block& block, std::uint32_t finding) {
  if (!block.divergence && finding != Log::kMuted) block.divergence = finding;
}

std::string describeValue(const Site& site, const void* bytes, std::uint32_t size, std::optional<Type> declared) {
  if (bytes == nullptr || size != sizeOf(site.type) || site.frame == nullptr) return {};
  // The access knows best where it is of a float, because the memory may have been cast.
  const Type type = isFloat(site.type) ? site.type : declared.value_or(site.type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  if (type == Type::F64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (type == Type::F16x2 || type == Type::BF16x2) {
    const Type half = type == Type::F16x2 ? Type::F16 : Type::BF16;
    return fmt::format("({:.4g}, {:.4g})", __heddle_sim_widen(bits & 0xffff, half),
                       __heddle_sim_widen(bits >> 16, half));
  }
  if (size < 4 && isFloat(type)) return fmt::format("{:.4g}", __heddle_sim_widen(bits, type));
  if (isFloat(type)) return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (inWindow(bits) || kSharedPointers.holds(bits)) return fmt::format("{:#x}", bits);
  const bool isUnsigned = type == Type::U8 || type == Type::U16 || type == Type::U32 || type == Type::U64;
  return isUnsigned ? fmt::format("{}", bits) : fmt::format("{}", signExtend(bits, type));
}

std::string describeShape(const Operation& launch) {
  const auto text = [](const Dim& size) {
    const std::size_t count = size[2] != 1 ? 3 : size[1] != 1 ? 2 : 1;
    return count == 1 ? std::to_string(size[0]) : fmt::format("({})", fmt::join(std::span(size).first(count), ", "));
  };
  if ((launch.kernel->features & kOfTriton) != 0)
    return fmt::format("a grid of {} and num_warps={}",
                       text({launch.grid[0] / launch.cluster[0], launch.grid[1], launch.grid[2]}),
                       launch.block[0] / kWarpSize);
  return fmt::format("<<<{}, {}{}>>>{}", text(launch.grid), text(launch.block),
                     launch.dynamicSharedSize != 0 ? fmt::format(", {}", launch.dynamicSharedSize) : "",
                     volume(launch.cluster) > 1 ? " in clusters of " + text(launch.cluster) : "");
}

Location locateLaunch(const Operation& launch, bool namesKernel) {
  return locate(launch.issuedAt,
                fmt::format("{}launched here, with {}",
                            namesKernel ? shortSignature(launch.kernel->name) + " was " : "", describeShape(launch)));
}

std::string describeAction(const Site& site) {
  if (site.action == Action::Atomic && site.op >= AtomicOp::BarrierInit)
    return site.initialisesBarrier() ? "mbarrier's init or inval" : "arrival";
  if ((site.flags & (kAsynchronous | kProxied)) != 0)
    return fmt::format("{}'s {}", site.name,
                       site.action == Action::Atomic  ? "update"
                       : site.action == Action::Write ? "write"
                                                      : "read");
  if (site.action == Action::Atomic) {
    const char* what = site.op == AtomicOp::Load ? "read" : site.op == AtomicOp::Store ? "write" : "update";
    return fmt::format("{}atomic {}",
                       site.scope == Scope::Block     ? "block-scope "
                       : site.scope == Scope::Cluster ? "cluster-scope "
                                                      : "",
                       what);
  }
  if ((site.flags & kReadOnly) != 0) return "read-only load";
  return fmt::format("{}{}", (site.flags & kVolatile) != 0 ? "volatile " : "",
                     site.action == Action::Write ? "write" : "read");
}

std::string describeWait(const Site& site) {
  if (site.name == kWgmma) return "wgmma.wait_group";
  if ((site.flags & kGrouped) == 0) return "a wait on its mbarrier, for the phase that it belongs to";
  return site.action == Action::Read ? "cp.async.bulk.wait_group.read" : "cp.async.bulk.wait_group, without .read";
}

std::string describeRanks(std::vector<std::uint32_t> ranks, std::string_view noun) {
  constexpr int kMostRuns = 4;
  std::ranges::sort(ranks);
  std::string text = fmt::format("{}{} ", noun, ranks.size() == 1 ? "" : "s");
  int runs = 0;
  for (std::size_t begin = 0, end = 0; begin < ranks.size(); begin = end) {
    if (runs++ == kMostRuns) return fmt::format("{} and {} more", text, ranks.size() - begin);
    for (++end; end < ranks.size() && ranks[end] == ranks[end - 1] + 1;) ++end;
    text += fmt::format("{}{}", begin == 0 ? "" : ", ", ranks[begin]);
    if (end - begin > 1) text += fmt::format("-{}", ranks[end - 1]);
  }
  return text;
}

std::string describeLocal(const Site* declaration) {
  if (declaration != nullptr && declaration->name == nullptr) return "memory from alloca";
  return declaration != nullptr && *declaration->name != 0 ? fmt::format("the local variable `{}`", declaration->name)
                                                           : "a local variable";
}

}  // namespace heddle
