#include "schedule/script.h"

#include <algorithm>

namespace heddle {
namespace {

Plan emptyScript(const Plan& plan) {
  Plan script = plan.withoutSchedule();
  script.kind = Plan::Kind::Script;
  return script;
}

ThreadId launchStart(const Grid& grid) { return {grid.launch().serial, Switch::kLaunchStart, 0}; }

}  // namespace

ScriptScheduler::ScriptScheduler(const Plan& plan) : choices_(plan.choices), effective_{emptyScript(plan)} {
  for (const Switch& entry : plan.switches) switches_[{entry.from, entry.stop}] = entry.to;
}

// The actor, if it can run now. Its block is admitted if need be.
Thread* ScriptScheduler::find(Grid& grid, const ThreadId& id) {
  if (id.block >= grid.blockCount() || id.rank >= volume(grid.launch().block)) return nullptr;
  if (!grid.wasAdmitted(id.block) && grid.canAdmit()) grid.admit(id.block);
  const auto block = std::ranges::find(grid.resident(), id.block, &Block::id);
  if (block == grid.resident().end()) return nullptr;
  Thread& actor = grid.actorOf((*block)->threads[id.rank]);
  return grid.isQueued(actor) ? &actor : nullptr;
}

Turn ScriptScheduler::next(Grid& grid, Thread* last, bool canGoOn) {
  const Switch here{last != nullptr ? grid.idOf(*last) : launchStart(grid), last != nullptr ? last->stops : 0, {}};
  const auto entry = switches_.find({here.from, here.stop});
  if (entry == switches_.end()) return {&grid.inOrder(last), 0};

  const bool anyReady = std::ranges::any_of(grid.resident(), &Block::hasReady);
  const ThreadId usual =
      anyReady ? grid.idOf(grid.inOrder(last).front()) : ThreadId{grid.launch().serial, grid.firstUnadmitted(), 0};
  Thread* actor = find(grid, entry->second);
  if (actor == nullptr || grid.idOf(*actor) == usual) return {&grid.inOrder(last), 0};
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

std::uint32_t ScriptScheduler::choose(Choice /*choice*/, std::uint32_t options) {
  const auto entry = choices_.find(choiceCount_++);
  if (entry == choices_.end() || entry->second >= options) return 0;
  effective_.script.choices.insert(*entry);
  return entry->second;
}

Recorder::Recorder(Scheduler& inner, const Plan& plan) : inner_(inner), recorded_{emptyScript(plan)} {}

void Recorder::launchStarted(Grid& grid) {
  grid_ = &grid;
  open_ = {launchStart(grid), 0, {}};
}

void Recorder::stopped(const Thread& actor) { open_ = {grid_->idOf(actor), actor.stops, {}}; }

void Recorder::resumed(const Thread& actor, bool preemptsTheLast) {
  constexpr std::size_t kMostSwitches = 1 << 20;
  open_.to = grid_->idOf(actor);
  if (!grid_->scheduled() || open_.to == open_.from) return;
  recorded_.whole = recorded_.script.switches.size() < kMostSwitches;
  if (recorded_.whole) recorded_.script.switches.push_back(open_);
  recorded_.preemptions += preemptsTheLast ? 1 : 0;
}

std::uint32_t Recorder::choose(Choice choice, std::uint32_t options) {
  const std::uint32_t answer = inner_.choose(choice, options);
  if (answer != 0) recorded_.script.choices[choiceCount_] = answer;
  ++choiceCount_;
  return answer;
}

}  // namespace heddle
