#include "check/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "abi/atomic_ops.h"
#include "report/refusal.h"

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

std::string elementOf(const Variable& variable, std::int64_t offset, const Site* site) {
  std::string text = variable.name;
  const std::uint64_t* stride = variable.strides;
  if (variable.storage == Storage::DynamicShared && site != nullptr && site->size > *stride) {
    return fmt::format("{} + {}", text, offset);
  }
  for (; *stride != 0; ++stride) {
    const auto step = static_cast<std::int64_t>(*stride);
    const std::int64_t index = offset >= 0 ? offset / step : -((-offset + step - 1) / step);
    text += fmt::format("[{}]", index);
    offset -= index * step;
  }
  return offset == 0 ? text : fmt::format("{} + {}", text, offset);
}

std::string_view adjective(Storage storage) {
  constexpr std::array kWords{"device", "constant", "read-only", "managed", "shared", "dynamic shared"};
  return kWords[static_cast<unsigned>(storage)];
}

std::string_view adjective(Origin origin) {
  constexpr std::array kWords{"device", "managed", "pinned", "registered", "array", "device-heap", "variable"};
  return kWords[static_cast<unsigned>(origin)];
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

Location locate(const HostStack& stack, std::string label) {
  Location location;
  location.label = std::move(label);
  location.hostStack = stack.addresses();
  return location;
}

Finding findingAt(const Grid& grid, const Site& site, std::string message, std::string label) {
  Finding finding;
  finding.message = std::move(message);
  finding.kernel = grid.launch().kernel->name;
  finding.locations.push_back(locate(site, std::move(label), Grid::running()));
  return finding;
}

std::string describeValue(const Site& site, const void* bytes, std::uint32_t size) {
  if (bytes == nullptr || size != sizeOf(site.type) || site.frame == nullptr) return {};
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  if (site.type == Type::F32) return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (site.type == Type::F64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (isFloat(site.type) || inWindow(bits)) return fmt::format("{:#x}", bits);
  return fmt::format("{}", signExtend(bits, site.type));
}

std::string describeAction(const Site& site) {
  if (site.action == Action::Atomic) {
    const char* what = site.op == AtomicOp::Load ? "read" : site.op == AtomicOp::Store ? "write" : "update";
    return fmt::format("{}atomic {}", site.scope == Scope::Block ? "block-scope " : "", what);
  }
  return fmt::format("{}{}", (site.flags & kVolatile) != 0 ? "volatile " : "",
                     site.action == Action::Write ? "write" : "read");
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

void Atlas::layOutShared(std::vector<Variable*> variables, std::uint32_t dynamicSize) {
  constexpr Address kGap = 5 << 10;
  constexpr Address kAlignment = 1 << 10;
  constexpr Address kDynamicOffset = kSharedStride - (1 << 19);
  shared_ = std::move(variables);
  Address offset = kGap;
  for (Variable* variable : shared_) {
    if (variable->storage == Storage::DynamicShared) {
      variable->address = kDynamicOffset;  // every extern array names the same bytes
      variable->size = dynamicSize;
    } else {
      variable->address = offset;
      offset = (offset + variable->size + kGap) / kAlignment * kAlignment;
    }
  }
  if (offset > kDynamicOffset) refuse("a kernel can reach more shared variables than fit in 15 MiB with their gaps");
}

const Variable* Atlas::nearestShared(Address address) const {
  const auto offset = static_cast<std::int64_t>(address % kSharedStride);
  const auto distance = [&](const Variable* variable) {
    const std::int64_t from = offset - static_cast<std::int64_t>(variable->address);
    return from < 0 ? -4 * from : std::max<std::int64_t>(0, from - static_cast<std::int64_t>(variable->size) + 1);
  };
  return shared_.empty() ? nullptr : *std::ranges::min_element(shared_, {}, distance);
}

const Variable* Atlas::variableAt(Address address) const {
  if (isShared(address)) return nearestShared(address);
  const Allocation* allocation = allocations_.holding(address);
  return allocation != nullptr ? allocation->variable : nullptr;
}

Place Atlas::describe(const Variable& variable, std::int64_t offset, const Site* site) {
  return {variable.name, fmt::format("{} `{}`", adjective(variable.storage), elementOf(variable, offset, site)), {}};
}

Place Atlas::describe(const Allocation& allocation, std::int64_t offset, const Site* site) {
  if (allocation.variable != nullptr) return describe(*allocation.variable, offset, site);
  const std::int64_t size = site != nullptr ? site->size : 0;
  const std::string part = size > 1 && offset % size == 0 ? fmt::format("element {} (byte {})", offset / size, offset)
                                                          : fmt::format("byte {}", offset);
  return {
      {},
      fmt::format("{} of a {} allocation of {}", part, adjective(allocation.origin), countOf(allocation.size, "byte")),
      allocation.madeInKernel != nullptr ? locate(allocation.madeInKernel->frame, "allocated here")
                                         : locate(allocation.madeAt, "allocated here")};
}

Place Atlas::describe(Address address, const Site* site) const {
  if (isShared(address)) {
    const Variable* variable = site != nullptr && site->variable != nullptr ? site->variable : nearestShared(address);
    if (variable != nullptr)
      return describe(*variable, static_cast<std::int64_t>(address % kSharedStride - variable->address), site);
  }
  if (isLocal(address)) return {{}, "a local variable", {}};
  if (const Allocation* allocation = allocations_.nearest(address))
    return describe(*allocation, allocation->offsetOf(address), site);
  return {{}, fmt::format("address {:#x}", address), {}};
}

}  // namespace heddle
