#include "search/story.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "check/describe.h"
#include "check/places.h"
#include "report/formats.h"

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
  Scribe(Story& story, const Launch& launch) : story_(story), launch_(launch) {
    story.kernels_[launch.spec().serial] = launch.spec().kernel->name;
    story.overlapped_ = story.overlapped_ || !launch.spec().followsAll;
  }

  void missed(const Miss& miss) override { miss_ = miss; }

  unsigned interests() const override { return kStepEvents; }

  void accessed(const Thread& thread, const Footprint& access) override {
    const std::optional<Miss> miss = std::exchange(miss_, std::nullopt);
    if (steps_.size() >= kLongestStory || access.address <= kFenceAddress || !launch_.scheduled()) return;
    story_.manyBlocks_ = story_.manyBlocks_ || launch_.spec().blockCount() > 1;
    steps_.push_back({What::Access, launch_.idOf(thread), access, {}, miss, thread.block->epoch});
    const bool racing = story_.firstRace_ == steps_.size() - 1;
    if (racing || (story_.names_.size() < kMostNames && !story_.names_.contains(access.address)))
      story_.names_[access.address] = placeOf(story_.allocations_, &launch_, access.address, access.site).brief;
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
    if (finding.kind == Kind::DataRace && !story_.firstRace_) {
      story_.firstRace_ = steps_.size();
      const Location& other = finding.locations.front();
      story_.rival_ = other.line != 0 ? fmt::format("{}, at {}:{}", whoAndWhat(other),
                                                    std::filesystem::path(other.file).filename().string(), other.line)
                                      : other.label;
    }
    if (finding.kind == story_.goal_ && !story_.climax_) story_.climax_ = steps_.size();
  }

 private:
  Story& story_;
  const Launch& launch_;
  std::vector<Step>& steps_ = story_.steps_;
  Step last_{};
  std::optional<Miss> miss_;
};

void Story::watch(Launch& launch, Ordering& /*ordering*/) { launch.listen<Scribe>(*this, launch); }

std::unordered_set<Address> Story::focus() const {
  std::unordered_set<Address> shared;
  for (const Step& step : steps_) {
    if (step.miss) shared.insert(step.access.address);
  }
  if (firstRace_ && *firstRace_ < steps_.size()) return shared.insert(steps_[*firstRace_].access.address), shared;
  std::unordered_map<Address, ThreadId> firstUser;
  for (const Step& step : steps_) {
    if (step.what != What::Access ||
        (step.access.site->action != Action::Atomic && (step.access.site->flags & kVolatile) == 0))
      continue;
    if (firstUser.try_emplace(step.access.address, step.who).first->second != step.who)
      shared.insert(step.access.address);
  }
  return shared;
}

std::string Story::nameOf(const ThreadId& who, const std::vector<std::uint32_t>& ranks) const {
  return describeRanks(ranks) + (manyBlocks_ ? fmt::format(" of block {}", who.block) : "") +
         (overlapped_ ? fmt::format(" of {} (launch {})", kernels_.at(who.launch), who.launch + 1) : "");
}

// A race does its harm where two threads of a block read different values at one line, between the same barriers.
std::optional<std::pair<std::size_t, std::string>> Story::turningPoint(std::size_t end) const {
  if (!firstRace_ || *firstRace_ >= steps_.size() || steps_[*firstRace_].what != What::Access) return std::nullopt;
  std::map<std::tuple<std::uint32_t, std::uint32_t, Time, const Site*>, const Step*> firstReads;
  for (std::size_t i = 0; goal_ != Kind::DataRace && i < std::min(end + 1, steps_.size()); ++i) {
    const Step& step = steps_[i];
    if (step.what != What::Access || step.access.address != steps_[*firstRace_].access.address ||
        step.access.effect != Effect::Reads)
      continue;
    const Step& first =
        *firstReads.try_emplace({step.who.launch, step.who.block, step.epoch, step.access.site}, &step).first->second;
    if (first.access.value == step.access.value || first.who == step.who) continue;
    return {{i, fmt::format("This is where it goes wrong: {} has read {} at that line, and no barrier keeps the store "
                            "from coming between the two.",
                            nameOf(first.who, {first.who.rank}),
                            describeValue(*first.access.site, &first.access.value, first.access.size))}};
  }
  return {{*firstRace_, fmt::format("This is where it goes wrong: nothing orders that with the {}.", rival_)}};
}

std::vector<std::string> Story::explainMiss(std::size_t at) const {
  const Step& step = steps_[at];
  const Miss& miss = step.miss.value();
  const std::string store =
      fmt::format("the {} that {} stored at {}", describeValue(*miss.site, &miss.value, step.access.size),
                  nameOf(miss.writer, {miss.writer.rank}), where(miss.site));
  const std::string what = step.access.effect == Effect::Reads
                               ? fmt::format("That load is stale: it misses {}.", store)
                               : fmt::format("That takes effect before {}, which stays.", store);
  // The flag is the last word in which this thread has found what the writer stored after that.
  const auto stores = [&](const Step& other) {
    return other.what == What::Access && other.who == miss.writer && other.access.effect != Effect::Reads;
  };
  const auto before = std::span(steps_).first(at) | std::views::reverse;
  const auto missed = std::ranges::find_if(
      before, [&](const Step& other) { return stores(other) && other.access.address == step.access.address; });
  for (auto load = before.begin(); load != missed; ++load) {
    if (load->what != What::Access || load->who != step.who || load->access.site->action == Action::Write) continue;
    const auto flag = std::find_if(
        load, missed, [&](const Step& other) { return stores(other) && other.access.address == load->access.address; });
    if (flag == missed || load->miss) continue;
    const std::string acquire =
        fmt::format("give the read at {} acquire order, or put a __threadfence() after it", where(load->access.site));
    if (miss.released) return {what, fmt::format("To prevent that, {}.", acquire)};
    return {what,
            fmt::format(
                "To prevent that, give the write at {} release order, or put a __threadfence() before it; and {}. Each "
                "needs a scope that includes both threads.",
                where(flag->access.site), acquire)};
  }
  if (miss.released)
    return {what,
            "That store was released to it. To prevent that, put a __threadfence() after the read of the flag, or give "
            "that read acquire order."};
  return {
      what,
      fmt::format(
          "To prevent that, put a __threadfence() after the store at {}, and another before the access at {}. Acquire "
          "and release order keep no store before a later load.",
          where(miss.site), where(step.access.site))};
}

std::string Story::phrase(const Step& step, const std::vector<std::uint32_t>& ranks) const {
  if (step.what == What::Divergence) return step.text;
  std::string who = nameOf(step.who, ranks);
  who.front() = 'T';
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
  const auto turn = turningPoint(end);
  std::optional<std::size_t> turningLine;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.what == What::Access && !followed.contains(step.access.address)) continue;
    const Step* open = lines.empty() ? nullptr : &steps_[lines.back().first];
    if (open == nullptr || step.what != What::Access || open->what != What::Access ||
        open->access.site != step.access.site || open->access.value != step.access.value ||
        open->access.address != step.access.address || open->who.block != step.who.block ||
        open->who.launch != step.who.launch || step.miss) {
      lines.push_back({i, {}});
    }
    if (std::ranges::find(lines.back().ranks, step.who.rank) == lines.back().ranks.end())
      lines.back().ranks.push_back(step.who.rank);
    if (turn && turn->first == i) turningLine = lines.size() - 1;
    if (i <= end) linesToEnd = lines.size();
  }
  // A wrong result comes of what follows the race.
  if (!endsAtFinding && !firstDivergence_) linesToEnd = std::min(lines.size(), linesToEnd + 3);

  std::vector<std::string> story;
  std::size_t next = 0;
  const auto isDeviation = [&](std::size_t line) {
    return line < lines.size() &&
           (steps_[lines[line].first].what == What::Preemption || steps_[lines[line].first].miss);
  };
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool nearTurn = turningLine && i <= *turningLine && i + 3 >= *turningLine;
    const bool nearDeviation = isDeviation(i + 1) || isDeviation(i) || isDeviation(i - 1) || isDeviation(i - 2);
    const bool nearEnd = i < linesToEnd && i + (turningLine ? 3 : kLeadIn) >= linesToEnd;
    if (!nearTurn && (story.size() >= 3 * kLeadIn || !(nearDeviation || nearEnd))) continue;
    if (i != next) story.push_back(fmt::format("({} left out.)", countOf(i - next, "step")));
    story.push_back(phrase(steps_[lines[i].first], lines[i].ranks));
    if (steps_[lines[i].first].miss) std::ranges::copy(explainMiss(lines[i].first), std::back_inserter(story));
    if (turn && i == turningLine) story.push_back(turn->second);
    next = i + 1;
  }
  return story;
}

}  // namespace heddle
