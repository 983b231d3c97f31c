// The findings of an earlier report, which no longer fail a run. It only sorts findings, and changes no run.
#pragma once
#include <filesystem>

#include "heddle/report.h"

namespace heddle {

// It goes by what the cited lines say and by the functions that they are in, so it outlives edits elsewhere.
std::string fingerprintOf(const Finding& finding);

class Baseline {
 public:
  Baseline() = default;
  // Throws BadInput.
  explicit Baseline(const std::filesystem::path& path);

  // A warning that has become an error is new.
  bool holds(const Finding& finding) const;

 private:
  std::map<std::string, Severity> known_;  // by fingerprint, or by id in a report that has none
};

}  // namespace heddle
