// The findings of one run. A finding is described once, and counted after that.
#pragma once
#include <functional>
#include <map>
#include <set>

#include "abi/address_space.h"
#include "heddle/report.h"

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
  // An occurrence that is more `telling` than those before it is described anew.
  template <class Describe>
  void add(const FindingKey& key, Describe describe, std::uint64_t count = 1, unsigned telling = 0) {
    const auto [place, isNew] = index_.try_emplace(key, Entry{findings_.size(), telling});
    Entry& entry = place->second;
    if (isNew) findings_.emplace_back().count = 0;
    Finding& finding = findings_[entry.index];
    count = finding.count += count;
    if (!isNew && telling <= entry.telling) return;
    entry.telling = telling;
    finding = describe();
    finding.kind = key.kind;
    finding.severity = key.severity;
    finding.count = count;
    if (onNewFinding) onNewFinding(finding);
  }

  // Tells the user of a limit that this run met.
  void notice(const std::string& text) { notices_.insert(text); }

  const std::vector<Finding>& findings() const { return findings_; }
  const std::set<std::string>& notices() const { return notices_; }

  // Called in the thread that caused the finding, where there is one.
  std::function<void(Finding&)> onNewFinding;

 private:
  struct Entry {
    std::size_t index;
    unsigned telling;
  };
  std::map<FindingKey, Entry> index_;
  std::vector<Finding> findings_;
  std::set<std::string> notices_;
};

}  // namespace heddle
