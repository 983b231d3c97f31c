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
    // What comes of an earlier error is the least telling.
    const std::optional<std::uint32_t> cause = upset ? upset() : std::nullopt;
    cause ? void(links_.after[entry.index].insert(*cause)) : void(entry.standsAlone = true);
    telling = cause ? 0 : telling + 1;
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
  bool isBlamed(const void* site) const { return blamed_.contains(site); }
  // The finding goes unreported if any race of this site is reported. It is held back until `releaseHeld`, because
  // the race may show only later.
  void holdFor(std::uint32_t finding, const void* site) {
    if (finding != kMuted) held_.try_emplace(finding, site);
  }
  bool isHeld(std::uint32_t finding) const { return held_.contains(finding); }
  void releaseHeld();

  // Some of one function's accesses, a bit for each, as of a launch.
  struct Accesses {
    const void* function;
    std::uint64_t bits;
    std::uint32_t launch;
  };
  // This error may have given these a wrong value.
  void suspect(std::uint32_t error, const Accesses& accesses) { note(links_.suspects, error, accesses); }
  // These decide whether this finding comes about.
  void depend(std::uint32_t finding, const Accesses& accesses) { note(links_.dependents, finding, accesses); }
  // The first error that may have given one of these a wrong value.
  std::optional<std::uint32_t> errorBehind(const Accesses& accesses) const;
  // By a buffer's address: the error that may have left wrong values in it.
  std::map<Address, std::uint32_t> spoiled;
  // The findings, each with those that it may follow from.
  std::vector<Finding> linked() const;

  // Tells the user of a limit that this run met.
  void notice(const std::string& text) {
    if (notices_.insert(text).second && onNotice) onNotice(text);
  }

  const std::vector<Finding>& findings() const { return findings_; }
  const std::set<std::string>& notices() const { return notices_; }
  // Of each finding.
  std::vector<std::uint64_t> counts() const;
  void countAgain(std::uint32_t finding, std::uint64_t count) { findings_[finding].count += count; }
  void clear();
  // How often it has been cleared, which makes all indices void.
  std::uint64_t generation() const { return generation_; }

  // Called in the thread that caused the finding, where there is one.
  std::function<void(Finding&, std::uint32_t index)> onDescribed;
  std::function<void(const std::string&)> onNotice;
  // Whether a finding that is being made is to be left out.
  std::function<bool(Kind)> mutes;
  // The error that has thrown the threads of a finding that is being made out of step, if one has.
  std::function<std::optional<std::uint32_t>()> upset;

 private:
  struct Entry {
    std::uint32_t index;
    unsigned telling;
    bool standsAlone = false;  // it has come about with no upset before it
  };
  using ByFinding = std::map<std::pair<std::uint32_t, const void*>, Accesses>;
  struct Links {
    ByFinding suspects;
    ByFinding dependents;
    std::map<std::uint32_t, std::set<std::uint32_t>> after;
  };

  static void note(ByFinding& table, std::uint32_t finding, const Accesses& accesses);
  void replace(std::uint32_t index, const FindingKey& key, Finding described);

  std::map<FindingKey, Entry> index_;
  std::vector<Finding> findings_;
  std::set<std::string> notices_;
  std::map<const void*, std::set<std::uint32_t>> blamed_;
  std::map<std::uint32_t, const void*> held_;
  Links links_;
  std::uint64_t generation_ = 0;
};

}  // namespace heddle
