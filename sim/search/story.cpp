#include "search/story.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "check/describe.h"
#include "check/places.h"

namespace heddle {
namespace {

constexpr std::size_t kLongestStory = 1 << 20;
constexpr std::size_t kMostNames = 1 << 14;

std::string where(const Site* site) {
  if (site == nullptr) return "its start";
  const Frame* frame = userFrame(site->frame);
  return fmt::format("{}:{}", std::filesystem::path(frame->file).filename().string(), frame->line);
}

}  // namespace

// Writes down the steps of one launch.
class Story::Scribe : public Listener {
 public:
  Scribe(Story& story, const Launch& launch) : story_(story), launch_(launch) {}

  unsigned interests() const override { return kStepEvents; }

  void accessed(const Thread& thread, const Footprint& access) override {
    if (steps_.size() >= kLongestStory || access.address == kOutputAddress || !launch_.scheduled()) return;
    story_.manyBlocks_ = story_.manyBlocks_ || launch_.spec().blockCount() > 1;
    steps_.push_back({What::Access, launch_.idOf(thread), access, {}});
    const bool racing = story_.firstRace_ == steps_.size() - 1;
    if (racing || (story_.names_.size() < kMostNames && !story_.names_.contains(access.address)))
      story_.names_[access.address] = placeOf(story_.allocations_, &launch_, access.address, access.site).text;
  }

  void stopped(const Thread& actor) override {
    const std::uint32_t lanes = launch_.nextLanes(actor);
    const Thread& lane = lanes != 0 ? actor.block->lane(actor.warp(), std::countr_zero(lanes)) : actor;
    last_ = {What::Preemption, launch_.idOf(actor), {.site = lane.site}, launch_.lockstep() ? "with its warp " : ""};
  }

  void resumed(const Thread& /*actor*/, bool preemptsTheLast) override {
    if (preemptsTheLast && launch_.scheduled() && steps_.size() < kLongestStory) steps_.push_back(last_);
  }

  void barrierDiverged(Block& block) override {
    if (story_.firstDivergence_) return;
    std::map<std::string, std::vector<std::uint32_t>> places;
    for (const Thread& thread : block.threads) {
      if (thread.state == ThreadState::AtBarrier) places[where(thread.site)].push_back(thread.rank);
    }
    std::vector<std::string> parts;
    for (const auto& [place, ranks] : places) parts.push_back(fmt::format("{} at {}", describeRanks(ranks), place));
    story_.firstDivergence_ = steps_.size();
    steps_.push_back(
        {What::Divergence,
         launch_.idOf(block.threads.front()),
         {},
         fmt::format("The block is out of step, with {}. The barrier lets them all go.", fmt::join(parts, " and "))});
  }

  void found(Finding& finding) override {
    if (finding.severity != Severity::Error) return;
    if (finding.kind == Kind::DataRace && !story_.firstRace_) story_.firstRace_ = steps_.size();
    if (finding.kind == story_.goal_ && !story_.climax_) story_.climax_ = steps_.size();
  }

 private:
  Story& story_;
  const Launch& launch_;
  std::vector<Step>& steps_ = story_.steps_;
  Step last_{};
};

void Story::watch(Launch& launch, Ordering& /*ordering*/) { launch.listen<Scribe>(*this, launch); }

std::unordered_set<Address> Story::focus() const {
  if (firstRace_ && *firstRace_ < steps_.size()) return {steps_[*firstRace_].access.address};
  std::unordered_map<Address, ThreadId> firstUser;
  std::unordered_set<Address> shared;
  for (const Step& step : steps_) {
    if (step.what != What::Access ||
        (step.access.site->action != Action::Atomic && (step.access.site->flags & kVolatile) == 0))
      continue;
    if (firstUser.try_emplace(step.access.address, step.who).first->second != step.who)
      shared.insert(step.access.address);
  }
  return shared;
}

std::string Story::phrase(const Step& step, const std::vector<std::uint32_t>& ranks) const {
  if (step.what == What::Divergence) return step.text;
  std::string who = describeRanks(ranks);
  who.front() = 'T';
  if (manyBlocks_) who += fmt::format(" of block {}", step.who.block);
  if (step.what == What::Preemption)
    return fmt::format("{} is preempted {}at {}.", who, step.text, where(step.access.site));
  const Site& site = *step.access.site;
  const auto name = names_.find(step.access.address);
  const std::string place = name != names_.end() ? name->second : "memory";
  std::string value = describeValue(site, &step.access.value, step.access.size);
  if (value.empty()) value = countOf(step.access.size, "byte");
  const char* ending = ranks.size() == 1 ? "s" : "";
  if (step.access.effect == Effect::Reads)
    return fmt::format("{} read{} {} from {} at {}.", who, ending, value, place, where(&site));
  if (site.action == Action::Write || site.op == AtomicOp::Store)
    return fmt::format("{} write{} {} to {} at {}.", who, ending, value, place, where(&site));
  return fmt::format("{} find{} {} in {} at {}, and {}{} it{}.", who, ending, value, place, where(&site),
                     step.access.idle ? "leave" : "change", ending, step.access.idle ? "" : " atomically");
}

std::vector<std::string> Story::tell() const {
  constexpr std::size_t kLeadIn = 7;
  struct Line {
    std::size_t first;
    std::vector<std::uint32_t> ranks;
  };
  const std::unordered_set<Address> followed = focus();
  const bool endsAtFinding = goal_ != Kind::Livelock && goal_ != Kind::Deadlock && climax_;
  const std::size_t end = endsAtFinding ? *climax_ : firstDivergence_.value_or(firstRace_.value_or(steps_.size()));
  std::vector<Line> lines;
  std::size_t linesToEnd = 0;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.what == What::Access && !followed.contains(step.access.address)) continue;
    const Step* open = lines.empty() ? nullptr : &steps_[lines.back().first];
    if (open == nullptr || step.what != What::Access || open->what != What::Access ||
        open->access.site != step.access.site || open->access.value != step.access.value ||
        open->access.address != step.access.address || open->who.block != step.who.block) {
      lines.push_back({i, {}});
    }
    if (std::ranges::find(lines.back().ranks, step.who.rank) == lines.back().ranks.end())
      lines.back().ranks.push_back(step.who.rank);
    if (i <= end) linesToEnd = lines.size();
  }
  // A wrong result comes of what follows the race.
  if (!endsAtFinding && !firstDivergence_) linesToEnd = std::min(lines.size(), linesToEnd + 3);

  std::vector<std::string> story;
  std::size_t next = 0;
  const auto isPreemption = [&](std::size_t line) {
    return line < lines.size() && steps_[lines[line].first].what == What::Preemption;
  };
  for (std::size_t i = 0; i < lines.size() && story.size() < 3 * kLeadIn; ++i) {
    const bool nearPreemption = isPreemption(i + 1) || isPreemption(i) || isPreemption(i - 1) || isPreemption(i - 2);
    if (!nearPreemption && (i >= linesToEnd || i + kLeadIn < linesToEnd)) continue;
    if (i != next) story.push_back(fmt::format("({} left out.)", countOf(i - next, "step")));
    story.push_back(phrase(steps_[lines[i].first], lines[i].ranks));
    next = i + 1;
  }
  return story;
}

}  // namespace heddle
