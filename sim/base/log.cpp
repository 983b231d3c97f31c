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

void Log::clear() {
  Log fresh;
  fresh.onDescribed = std::move(onDescribed);
  fresh.onNotice = std::move(onNotice);
  fresh.mutes = std::move(mutes);
  *this = std::move(fresh);
}

}  // namespace heddle
