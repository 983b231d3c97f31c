// The verdict that no agent will ever get anywhere, and who waits for whom.
#include <fmt/format.h>

#include <filesystem>

#include "abi/hooks.h"
#include "agents/agents.h"
#include "base/refusal.h"
#include "check/describe.h"
#include "check/synchronisation.h"

namespace heddle {
namespace {

// The C library starts some threads by itself, and those may yet wake the others.
bool hasOtherThreads(std::size_t known) {
  std::error_code ignored;
  const std::filesystem::directory_iterator tasks("/proc/self/task", ignored);
  return static_cast<std::size_t>(std::ranges::distance(tasks)) > known;
}

std::string nameOf(const HostAgent& thread) {
  return thread.function != nullptr ? "a host function" : fmt::format("host thread {}", thread.number);
}

}  // namespace

// Nothing can run, but for those that poll.
std::optional<Hang> Agents::verdict() {
  using enum HostAgent::State;
  const auto any = [&](auto holds) { return std::ranges::any_of(threads_.all(), holds); };
  if (std::ranges::count(tasks_, Task::State::Polling, &Task::state) != 0) return std::nullopt;
  const bool waitsForDevice =
      any([](const HostAgent& thread) { return thread.state == Awaiting || thread.polls.onDevice; });
  const bool mayGoOn = any([&](const HostAgent& thread) {
    return thread.state == Away || (thread.state == Blocked && (thread.deadline || thread.mayWakeFromOutside)) ||
           (thread.state == HostAgent::State::Polling &&
            !(thread.polls.certain && (waitsForDevice || !tasks_.empty())));
  });
  if (!mayGoOn) {
    if (any([](const HostAgent& thread) { return thread.state == HostAgent::State::Polling; }))
      return Hang::StateRepeats;
    return tasks_.empty() && hasOtherThreads(threads_.all().size()) ? std::nullopt : std::optional(Hang::NobodyCanRun);
  }
  if (!waitsForDevice && streams_.waiting() == 0) return std::nullopt;
  // A loop that reads the clock may have a time limit.
  constexpr std::chrono::seconds kLongestLimit(30);
  if (!counts_.stuckSince) {
    counts_.stuckSince = std::chrono::steady_clock::now();
    __heddle_host_watch.readClock = 0;
  }
  if (counts_.idleSteps <= run_->machine.maxSteps || !waitsForDevice ||
      (__heddle_host_watch.readClock != 0 && std::chrono::steady_clock::now() < *counts_.stuckSince + kLongestLimit))
    return std::nullopt;
  run_->longestStall = std::max(run_->longestStall, counts_.idleSteps);
  return Hang::TooManySteps;
}

void Agents::describeOthers(Finding& finding) const {
  std::ranges::copy(others_.locations, std::back_inserter(finding.locations));
  std::ranges::copy(others_.related, std::back_inserter(finding.related));
  std::ranges::copy(others_.notes, std::back_inserter(finding.notes));
}

void Agents::reportHang(Hang hang) {
  constexpr std::size_t kMostCited = 8;
  others_ = {};
  for (const Task& task : tasks_) {
    if (&task == &tasks_.front() || others_.locations.size() >= kMostCited) continue;
    for (Location& location : whereItHangs(*task.launch)) {
      location.label = fmt::format("in {}, {}", task.launch->spec().kernel->name, location.label);
      others_.locations.push_back(std::move(location));
    }
  }
  // One thread that waits for one kernel goes without saying.
  const bool isPlain = threads_.all().size() == 1 && tasks_.size() == 1;
  for (const HostAgent& thread : threads_.all()) {
    const bool awaits = thread.state == HostAgent::State::Awaiting;
    auto& list = awaits ? others_.related : others_.locations;
    if (thread.state == HostAgent::State::Away) {
      others_.notes.push_back(nameOf(thread) + " waits in a call that heddle does not see");
    } else if (thread.state != HostAgent::State::Exited && !(awaits && isPlain) && list.size() < 2 * kMostCited) {
      list.push_back(locate(thread.waitsAt, fmt::format("{} {}", nameOf(thread), thread.waitsFor)));
    }
  }
  const bool pollsMemory =
      tasks_.empty() || std::ranges::any_of(tasks_, [](const Task& task) { return task.launch->spec().has(kPolls); });
  streams_.forEachNext([&](const Operation& next) {
    if (pollsMemory && others_.related.size() < 3 * kMostCited && (next.role == Role::Launch || !isPlain))
      others_.related.push_back(
          locate(next.issuedAt, fmt::format("this {} cannot begin before earlier work has ended", next.what)));
  });

  if (tasks_.empty()) {
    Finding finding{.message = hang == Hang::NobodyCanRun ? "no host thread can run"
                               : hang == Hang::StateRepeats
                                   ? "the host spins, and nothing is left that could end its loop"
                                   : fmt::format("the host has polled for {} steps, and nothing else has run",
                                                 run_->machine.maxSteps),
                    .help = hang == Hang::TooManySteps ? "if the loop does end by itself, raise --max-steps" : ""};
    describeOthers(finding);
    run_->log.add({hang == Hang::NobodyCanRun ? Kind::Deadlock : Kind::Livelock}, [&] { return finding; });
    run_->reachDeadEnd();
    refuse("a test cannot go on, because its host code hangs: " + finding.message);
  }
  tasks_.front().fate = Task::Fate::Hangs;
  while (!tasks_.empty()) {
    if (tasks_.size() > 1) tasks_.back().fate = Task::Fate::IsAbandoned;
    resume(tasks_.back());
  }
}

}  // namespace heddle
