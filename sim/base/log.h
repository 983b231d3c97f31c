// The findings of one run. A finding is described once, and counted after that.
#pragma once
#include <functional>
#include <map>
#include <set>

#include "base/addresses.h"
#include "base/findings.h"

namespace heddle {

struct FindingKey {
  Kind kind;
  Severity severity = Severity::Error;
  std::array<std::uint64_t, 3> places{};  // sites, host stacks or a variable: whatever sets it apart

  friend auto operator<=>(const FindingKey&, const FindingKey&) = default;
};

inline FindingKey keyAt(Kind kind, const void* site, Severity severity = Severity::Error) {
  return {kind, severity, {addressOf(site)}};
}

class Log {
 public:
  static constexpr std::uint32_t kMuted = ~std::uint32_t{0};

  // Returns the finding's index. An occurrence that is more `telling` than those before it is described anew.
  template <class Describe>
  std::uint32_t add(const FindingKey& key, Describe describe, std::uint64_t count = 1, unsigned telling = 0) {
    if (mutes && mutes(key.kind)) return kMuted;
    const auto [place, isNew] = index_.try_emplace(key, Entry{static_cast<std::uint32_t>(findings_.size()), telling});
    Entry& entry = place->second;
    if (isNew) findings_.emplace_back().count = 0;
    findings_[entry.index].count += count;
    if (isNew || telling > entry.telling) {
      entry.telling = telling;
      replace(entry.index, key, describe());
    }
    return entry.index;
  }

  // The access at this site took part in this race. What it read may be wrong for that reason alone.
  void blame(const void* site, std::uint32_t race) {
    if (race != kMuted) blamed_[site].insert(race);
  }
  // The finding goes unreported if any race of this site is reported. It is held back until `releaseHeld`, because
  // the race may show only later.
  void holdFor(std::uint32_t finding, const void* site) {
    if (finding != kMuted) held_.try_emplace(finding, site);
  }
  bool isHeld(std::uint32_t finding) const { return held_.contains(finding); }
  void releaseHeld();

  // Tells the user of a limit that this run met.
  void notice(const std::string& text) {
    if (notices_.insert(text).second && onNotice) onNotice(text);
  }

  const std::vector<Finding>& findings() const { return findings_; }
  const std::set<std::string>& notices() const { return notices_; }
  void clear();

  // Called in the thread that caused the finding, where there is one.
  std::function<void(Finding&, std::uint32_t index)> onDescribed;
  std::function<void(const std::string&)> onNotice;
  // Whether a finding that is being made is to be left out.
  std::function<bool(Kind)> mutes;

 private:
  struct Entry {
    std::uint32_t index;
    unsigned telling;
  };
  void replace(std::uint32_t index, const FindingKey& key, Finding described);

  std::map<FindingKey, Entry> index_;
  std::vector<Finding> findings_;
  std::set<std::string> notices_;
  std::map<const void*, std::set<std::uint32_t>> blamed_;
  std::map<std::uint32_t, const void*> held_;
};

}  // namespace heddle
