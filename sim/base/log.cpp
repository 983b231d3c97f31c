#include "base/log.h"

#include <utility>

namespace heddle {

void Log::replace(std::uint32_t index, const FindingKey& key, Finding described) {
  described.kind = key.kind;
  described.severity = key.severity;
  described.count = findings_[index].count;
  findings_[index] = std::move(described);
  if (onDescribed) onDescribed(findings_[index], index);
}

void Log::releaseHeld() {
  for (const auto& [finding, site] : std::exchange(held_, {})) {
    if (const auto races = blamed_.find(site); races != blamed_.end())
      findings_[finding].causes.assign(races->second.begin(), races->second.end());
  }
}

void Log::note(ByFinding& table, std::uint32_t finding, const Accesses& accesses) {
  if (finding == kMuted || accesses.function == nullptr) return;
  table.try_emplace({finding, accesses.function}, accesses).first->second.bits |= accesses.bits;
}

std::optional<std::uint32_t> Log::errorBehind(const Accesses& accesses) const {
  for (const auto& [suspect, spoils] : links_.suspects) {
    if (spoils.function == accesses.function && (spoils.bits & accesses.bits) != 0) return suspect.first;
  }
  return std::nullopt;
}

std::vector<Finding> Log::linked() const {
  std::vector<Finding> all = findings_;
  for (const auto& [key, entry] : index_) {
    if (const auto causes = links_.after.find(entry.index); !entry.standsAlone && causes != links_.after.end())
      all[entry.index].follows.assign(causes->second.begin(), causes->second.end());
  }
  for (const auto& [dependent, needs] : links_.dependents) {
    for (const auto& [suspect, spoils] : links_.suspects) {
      // A race shows at its second access, and the first may have done its harm by then.
      const bool cameFirst = suspect.first < dependent.first ||
                             (all[suspect.first].kind == Kind::DataRace && spoils.launch <= needs.launch);
      // Two races of one kernel each need their own mend.
      const bool areTwins = all[suspect.first].kind == Kind::DataRace && all[dependent.first].kind == Kind::DataRace &&
                            all[suspect.first].kernel == all[dependent.first].kernel;
      if (spoils.function == needs.function && (spoils.bits & needs.bits) != 0 && cameFirst && !areTwins)
        all[dependent.first].follows.push_back(suspect.first);
    }
  }
  return all;
}

std::vector<std::uint64_t> Log::counts() const {
  std::vector<std::uint64_t> all;
  std::ranges::transform(findings_, std::back_inserter(all), &Finding::count);
  return all;
}

void Log::clear() {
  Log fresh;
  fresh.generation_ = generation_ + 1;
  fresh.onDescribed = std::move(onDescribed);
  fresh.onNotice = std::move(onNotice);
  fresh.mutes = std::move(mutes);
  fresh.upset = std::move(upset);
  *this = std::move(fresh);
}

}  // namespace heddle
