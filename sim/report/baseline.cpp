#include "report/baseline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/findings.h"
#include "base/names.h"
#include "base/programs.h"
#include "base/refusal.h"
#include "base/source.h"
#include "report/formats.h"

namespace heddle {
namespace {

// A copy of a line is another line, so equal ones are numbered from where their function was last named.
std::string fingerprintOf(const Location& at) {
  const std::vector<std::string>& lines = linesOf(at);
  const std::string code = squeezedCodeOf(lines, at.line);
  const std::string function = unqualifiedName(at.function);
  unsigned copies = 0;
  for (unsigned line = at.line; !code.empty() && line > 1;) {
    const std::string above = squeezedCodeOf(lines, --line);
    if (above.find(function + '(') != std::string::npos) break;
    copies += above == code ? 1 : 0;
  }
  return fmt::format("{}\n{}\n{}\n{}", std::filesystem::path(at.file).filename().string(), function,
                     code.empty() ? std::to_string(at.line) : code, copies);
}

}  // namespace

std::string fingerprintOf(const Finding& finding) {
  std::set<std::string> parts;
  for (const Location& at : finding.locations) {
    parts.insert(fingerprintOf(at));
    // Another kernel that misuses the same helper has a bug of its own.
    if (at.thread && !at.callers.empty()) parts.insert(unqualifiedName(finding.kernel));
  }
  const std::string text = fmt::format("{}\n{}\n{}", name(finding.kind),
                                       parts.empty() ? finding.message : finding.variable, fmt::join(parts, "\n"));
  return fmt::format("{:016x}", mixText(0, text));
}

Baseline::Baseline(const std::filesystem::path& path) try {
  const Report report = fromJson(readFile(path));
  for (const auto* findings : {&report.findings, &report.accepted}) {
    for (const Finding& finding : *findings) {
      for (const std::string& key : finding.fingerprints.empty() ? Words{idOf(finding)} : finding.fingerprints) {
        Severity& worst = known_.try_emplace(key, finding.severity).first->second;
        worst = std::min(worst, finding.severity);
      }
    }
  }
} catch (const BadInput& error) {
  throw BadInput(fmt::format("cannot use the baseline '{}': {}. To make one, run with --baseline '' --report FILE",
                             path.string(), error.what()));
}

bool Baseline::holds(const Finding& finding) const {
  const auto isKnown = [&](const std::string& key) {
    const auto found = known_.find(key);
    return found != known_.end() && found->second <= finding.severity;
  };
  return !known_.empty() && (std::ranges::any_of(finding.fingerprints, isKnown) || isKnown(idOf(finding)));
}

}  // namespace heddle
