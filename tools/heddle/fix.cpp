// heddle fix: builds and searches the program for the mender, and tells what came of it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "base/findings.h"
#include "base/refusal.h"
#include "base/words.h"
#include "fix/mender.h"
#include "front/compile.h"
#include "verbs.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using fix::Texts;

class Workshop {
 public:
  Workshop(const Options& options, const Words& words) : options_(options), words_(words) {
    const std::string& given = options.operands.front();
    isSource(given) ? project_.emplace(buildOf(options, "program")) : project_.emplace(given);
  }

  fix::Project& project() { return *project_; }

  bool build(const Texts& texts) {
    program_ = project_->build(texts).value_or("");
    return !program_.empty();
  }

  Report explore(const Words& more) {
    Words words(words_.begin(), std::ranges::find(words_, "--"));
    // Its own outputs are for the finished report.
    words += {"--report", report_, "--html", "", "--sarif", "", "--junit", ""};
    if (!aside.empty()) words += {"--baseline", baseline_};
    announce(kExplore, options_.operands.front(), words + more);
    fs::remove(report_);
    await(spawn(Words{program_} + options_.arguments, messages_));
    if (!fs::exists(report_)) throw BadInput("the program does not start: " + readFile(messages_));
    Report report = fromJson(readFile(report_));
    const auto findFile = [&](SourceLine& place) { project_->locate(place); };
    for (Finding& finding : report.findings) {
      for (auto* places : {&finding.locations, &finding.related}) std::ranges::for_each(*places, findFile);
      for (Location& at : finding.locations) std::ranges::for_each(at.callers, findFile);
      for (Remedy& remedy : finding.remedies) findFile(remedy.place);
    }
    arrange(report.findings);
    return report;
  }

  std::optional<Report> trial(const Texts& texts) {
    return build(texts) ? std::optional(explore(Words{"--fail-fast"} + sameInputs_)) : std::nullopt;
  }

  // Each trial then runs the inputs that this search has.
  void keepInputsOf(const Report& report) {
    if (options_.varied.empty()) return;
    sameInputs_ = {"--same-inputs", scratch_.file(".json")};
    std::ofstream(sameInputs_.back()) << toJson(report);
  }

  void setAside(const Finding& finding) {
    aside.push_back(finding);
    aside.back().cause.clear();
    Report known = options_.baseline.empty() ? Report() : fromJson(readFile(options_.baseline));
    std::ranges::copy(aside, std::back_inserter(known.accepted));
    std::ofstream(baseline_) << toJson(known);
  }

  // Of the patch as it is printed. Returns how it has passed, if it has.
  std::optional<std::string> verify(const fix::Patch& patch) {
    if (!build(fix::trialTexts(patch, false))) return std::nullopt;
    std::vector<std::string> parts;
    // The patch may move the edges, so a search of its own follows.
    const std::vector<Words> searches =
        sameInputs_.empty() ? std::vector<Words>{{"random"}, {"pct"}, {"exhaustive"}}
                            : std::vector<Words>{Words{"random"} + sameInputs_, Words{"pct"} + sameInputs_, {"random"}};
    for (const Words& search : searches) {
      const Report report = explore(Words{"--fail-fast", "--schedules",
                                          std::to_string(options_.schedules.value_or(kUsualSchedules)), "--strategy"} +
                                    search);
      if (fails(report, options_.strict) || !report.refusal.empty()) return std::nullopt;
      if (!report.inputs.empty()) {
        parts.push_back(fmt::format("{} of {} over {} {}", countOf(report.schedules, "run"), search.front(),
                                    search.size() > 1 ? "the same" : "another search's",
                                    countOf(report.inputs.size(), "input")));
      } else if (search.front() != "exhaustive") {
        parts.push_back(fmt::format("{} of {}", countOf(report.schedules, "schedule"), search.front()));
      }
      if (report.complete()) parts.emplace_back("a complete exhaustive search");
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  }

  std::vector<Finding> aside;

 private:
  const Options& options_;
  const Words& words_;
  Scratch scratch_;
  Words sameInputs_;
  std::optional<fix::Project> project_;
  std::string program_;
  const std::string report_ = scratch_.file(".json");
  const std::string baseline_ = scratch_.file(".json");
  const std::string messages_ = scratch_.file(".txt");
};

}  // namespace

int mend(const Options& options, const Words& words, const ReportFiles& files) {
  if (options.operands.size() != 1) throw BadInput("name one FILE.cu or PROGRAM; its own arguments go after --");
  const std::string& source = options.operands.front();
  const Presentation presentation{.colour = stderrWantsColour(),
                                  .strict = options.strict,
                                  .program = quoteWord(source),
                                  .flags = flagsForReplay(options),
                                  .arguments = argumentsForReplay(options.arguments)};
  Workshop workshop(options, words);
  if (!workshop.build({}))
    throw BadInput(fmt::format(
        "'{}' does not compile. If it is one file of many, name the program that it is built into", source));
  Report report = workshop.explore(options.varied.empty() ? Words{"--fail-fast"} : Words());
  workshop.keepInputsOf(report);
  if (!report.refusal.empty()) return files.deliver(report, presentation, toText(report, presentation));
  if (!fails(report, options.strict)) {
    return files.deliver(report, presentation, toText(report, presentation) + "heddle: there is nothing to fix\n");
  }
  std::set<std::string> shown;
  printToStderr(textOfNew(report.findings, presentation, shown));

  fix::Mender mender([&](const Texts& texts) { return workshop.trial(texts); },
                     [&](const Finding& finding) { workshop.setAside(finding); }, report, workshop.project(),
                     options.strict);
  const std::optional<fix::Patch> patch = mender.find();
  const std::optional<std::string> how = patch ? workshop.verify(*patch) : std::nullopt;
  if (!patch || !how) {
    return files.deliver(report, presentation,
                         mender.trials() == 0
                             ? "heddle: no patch, because no barrier, fence or wait would end this\n"
                             : fmt::format("heddle: no patch, because none of the {} tried has passed\n",
                                           countOf(mender.trials(), "change")));
  }
  report.fix = fix::inWholeLines(*patch);
  fmt::print("{}", fix::unifiedDiff(report.fix));
  std::fflush(stdout);
  std::string text = fmt::format(
      "heddle: verified{}: with the patch, the program builds, and has no {}{} in {}. All threads reach "
      "any barrier that it adds. Your files are unchanged.\n",
      options.varied.empty() ? " on this input" : "", workshop.aside.empty() ? "" : "other ",
      options.strict ? "error or warning" : "error", *how);
  for (const Finding& finding : workshop.aside) {
    const std::string place =
        finding.locations.empty() ? "" : fmt::format(" ({}:{})", finding.locations[0].file, finding.locations[0].line);
    text +=
        printable(fmt::format("heddle: the patch leaves this {}: {}{}\n", name(finding.kind), finding.message, place));
  }
  const int status = files.deliver(report, presentation, text);
  return status == kExitRefused || !workshop.aside.empty() ? status : 0;
}

}  // namespace heddle
