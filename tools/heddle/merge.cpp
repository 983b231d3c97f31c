#include "report/merge.h"

#include <fmt/format.h>

#include "base/refusal.h"
#include "report/outputs.h"
#include "verbs.h"

namespace heddle {
namespace {

Report mergeFiles(const Options& options) {
  if (options.operands.empty()) throw BadInput("heddle merge needs at least one JSON report");
  std::vector<Report> reports;
  for (const std::string& file : options.operands) {
    const std::string text = readFile(file);
    try {
      reports.push_back(fromJson(text));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("cannot merge '{}': {}", file, error.what()));
    }
  }
  return mergeReports(std::move(reports), options.strict);
}

}  // namespace

int merge(const Words& words) {
  Options options{.verb = kMerge};
  try {
    parseOptions(options, words);
    if (!options.help.empty()) return fmt::print("{}", options.help), 0;
    const Report report = mergeFiles(options);
    const Presentation presentation{.colour = stderrWantsColour(), .strict = options.strict, .program = "PROGRAM"};
    return ReportFiles(options.outputs, {}).deliver(report, presentation, toText(report, presentation));
  } catch (const BadInput& error) {
    // A sum may replace one of its reports, and a failure may not.
    Outputs outputs = options.outputs;
    std::error_code ignored;
    for (const std::string& file : options.operands) {
      if (std::filesystem::equivalent(file, outputs.json, ignored)) outputs.json.clear();
    }
    return ReportFiles(outputs, options.operands).deliverRefusal(error.what());
  }
}

}  // namespace heddle
