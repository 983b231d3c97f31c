#include "schedule/strategy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/refusal.h"

namespace heddle {

std::unique_ptr<RunScheduler> makeScheduler(const Plan& plan) {
  const auto kind = std::ranges::find(strategyKinds(), plan.strategy, &StrategyKind::id);
  return kind != strategyKinds().end() ? (*kind)->make(plan) : nullptr;
}

const StrategyKind& samplingStrategy(std::string_view name) {
  std::set<std::string_view> names{"exhaustive"};
  for (const StrategyKind* kind : strategyKinds()) {
    if (kind->sample == nullptr) continue;
    if (kind->name == name) return *kind;
    names.insert(kind->name);
  }
  throw BadInput(fmt::format("--strategy takes one of {}, not '{}'", fmt::join(names, ", "), name));
}

void appendThread(Numbers& numbers, const ThreadId& id) {
  numbers.insert(numbers.end(), {id.launch, id.block + 1, id.rank});
}

ThreadId threadAt(const std::uint64_t* numbers) {
  return {static_cast<std::uint32_t>(numbers[0]), static_cast<std::uint32_t>(numbers[1] - 1),
          static_cast<std::uint32_t>(numbers[2])};
}

}  // namespace heddle
