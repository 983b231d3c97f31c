#include "devices/repeats.h"

namespace heddle {
namespace {

// A shorter launch takes no longer than to record it does.
constexpr std::uint64_t kWorthRecording = 1 << 12;
constexpr std::uint64_t kWorthRecordingAtOnce = 1 << 28;
constexpr std::size_t kMostKeys = 1 << 16;
// A loop may give one kernel the same buffers several times in each pass.
constexpr unsigned kMostRecords = 4;
constexpr unsigned kPatience = kMostRecords + 2;

}  // namespace

Repeats::Verdict Repeats::consider(const Fingerprint& key, const Kernel* kernel,
                                   const std::function<bool(RecordedLaunch&)>& holds) {
  const auto entry = launches_.find(key);
  if (entry == launches_.end()) {
    const std::uint64_t steps = lastSteps_[kernel];
    return {.kernel = kernel, .records = steps >= kWorthRecordingAtOnce, .isFirst = true, .steps = steps};
  }
  Known& known = entry->second;
  if (known.toSkip != 0) return --known.toSkip, Verdict{.kernel = kernel};
  const auto found = std::ranges::find_if(known.records, holds);
  if (found == known.records.end()) return {.kernel = kernel, .records = true, .steps = known.steps};
  if (!found->isConfirmed) return {.kernel = kernel, .confirms = &*found, .records = true, .steps = known.steps};
  known.misses = 0;
  return {.repeats = &*found};
}

bool Repeats::makeRoom(std::uint64_t size) {
  if (size > allowance) return false;
  if (size_ + size > allowance || launches_.size() + results_.size() > kMostKeys) {
    launches_.clear();
    results_.clear();
    size_ = 0;
  }
  size_ += size;
  return true;
}

void Repeats::note(const Fingerprint& key, const Verdict& verdict, std::uint64_t steps, RecordedLaunch* record) {
  lastSteps_[verdict.kernel] = steps;
  if (steps < kWorthRecording && !verdict.records) return;
  if (verdict.confirms != nullptr && record != nullptr && record->pages->leavesTheSameAs(*verdict.confirms->pages)) {
    verdict.confirms->isConfirmed = true;
    return;
  }
  const bool keeps = record != nullptr && verdict.confirms == nullptr && makeRoom(record->pages->size());
  if (!keeps) makeRoom(0);
  Known& known = launches_[key];
  known.steps = steps;
  if (keeps) {
    record->isConfirmed = !record->pages->changesAny();
    known.records.push_front(std::move(*record));
  }
  if (!verdict.records) return;
  if (++known.misses % kPatience == 0) known.toSkip = 32U << std::min(known.misses / kPatience, 12U);
  while (known.records.size() > (known.toSkip != 0 ? 0 : kMostRecords)) {
    size_ -= known.records.back().pages->size();
    known.records.pop_back();
  }
}

const std::vector<unsigned char>* Repeats::resultOf(const Fingerprint& key) const {
  const auto entry = results_.find(key);
  return entry != results_.end() && !entry->second.empty() ? &entry->second : nullptr;
}

void Repeats::noteResult(const Fingerprint& key, const std::vector<unsigned char>& result) {
  const bool isSecond = results_.contains(key);
  if (makeRoom(isSecond ? result.size() : 0)) results_[key] = isSecond ? result : std::vector<unsigned char>();
}

}  // namespace heddle
