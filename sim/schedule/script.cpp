#include "schedule/script.h"

#include <algorithm>

namespace heddle {
namespace {

// The actor, if it can run now. Its block is admitted if need be.
Thread* find(Launch& launch, const ThreadId& id) {
  if (id.block >= launch.spec().blockCount() || id.rank >= volume(launch.spec().block)) return nullptr;
  if (!launch.residents().wasAdmitted(id.block) && launch.canAdmit()) launch.admit(id.block);
  return launch.queuedActor(id);
}

std::unique_ptr<RunScheduler> makeScript(const Plan& plan) {
  const std::optional<Script> script = Script::from(plan.numbers);
  return script ? std::make_unique<ScriptedRun>(*script) : nullptr;
}

constexpr StrategyKind kScriptKind{kScript, makeScript};
HEDDLE_REGISTER_IN(strategyKinds, kScriptKind);

}  // namespace

Plan Script::toPlan(const Machine& machine) const {
  Numbers numbers{switches.size()};
  for (const Switch& entry : switches) {
    appendThread(numbers, entry.from);
    numbers.push_back(entry.stop);
    appendThread(numbers, entry.to);
  }
  numbers.push_back(choices.size());
  for (const auto& [number, answer] : choices) numbers.insert(numbers.end(), {number, answer});
  return {machine, kScript, std::move(numbers)};
}

std::optional<Script> Script::from(const Numbers& numbers) {
  constexpr std::size_t kEach = 2 * kThreadNumbers + 1;
  if (numbers.size() < 2 || numbers[0] > (numbers.size() - 2) / kEach) return std::nullopt;
  Script script;
  std::size_t at = 1;
  for (; script.switches.size() < numbers[0]; at += kEach) {
    script.switches.push_back(
        {threadAt(&numbers[at]), numbers[at + kThreadNumbers], threadAt(&numbers[at + kThreadNumbers + 1])});
  }
  const std::size_t rest = numbers.size() - at - 1;
  if (rest % 2 != 0 || rest / 2 != numbers[at]) return std::nullopt;
  for (++at; at < numbers.size(); at += 2) script.choices[numbers[at]] = numbers[at + 1];
  return script;
}

ScriptedRun::ScriptedRun(const Script& script) : choices_(script.choices) {
  for (const Switch& entry : script.switches) switches_[{entry.from, entry.stop}] = entry.to;
}

std::unique_ptr<Scheduler> ScriptedRun::schedulerFor(Launch& launch) {
  struct OfLaunch : Scheduler {
    OfLaunch(ScriptedRun& run, Launch& launch) : run(run), launch(launch) {}
    unsigned interests() const override { return kStepEvents; }
    Turn next(Thread* last, bool canGoOn) override { return run.next(launch, last, canGoOn); }
    ScriptedRun& run;
    Launch& launch;
  };
  return std::make_unique<OfLaunch>(*this, launch);
}

Turn ScriptedRun::next(Launch& launch, Thread* last, bool canGoOn) {
  const Switch here{
      last != nullptr ? launch.idOf(*last) : Switch::startOf(launch), last != nullptr ? last->stops : 0, {}};
  const auto entry = switches_.find({here.from, here.stop});
  if (entry == switches_.end()) return {&launch.inOrder(last), 0};
  const ThreadId usual = launch.residents().anyReady()
                             ? launch.idOf(launch.inOrder(last).front())
                             : ThreadId{launch.spec().serial, launch.residents().firstUnadmitted(), 0};
  Thread* actor = find(launch, entry->second);
  if (actor == nullptr || launch.idOf(*actor) == usual) return {&launch.inOrder(last), 0};
  if (canGoOn) {
    last->block->pushBack(last->block->popFront());
    ++effective_.preemptions;
  }
  // Rotating keeps the queue's cyclic order, so the lanes after the chosen one follow it, and one switch moves a warp.
  const std::span<Thread*> queue = actor->block->ready();
  std::ranges::rotate(queue, std::ranges::find(queue, actor));
  effective_.script.switches.push_back({here.from, here.stop, entry->second});
  return {actor->block, 0};
}

std::uint32_t ScriptedRun::choose(Choice choice, std::uint32_t options) {
  const auto entry = choices_.find(numbers_.next(choice));
  if (entry == choices_.end() || entry->second >= options) return 0;
  effective_.script.choices.insert(*entry);
  return entry->second;
}

}  // namespace heddle
