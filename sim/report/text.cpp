// Findings as a compiler would print them: what happened, the source lines, who did it, and what would fix it.
#include <fmt/color.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "base/findings.h"
#include "base/inputs.h"
#include "base/names.h"
#include "base/source.h"
#include "base/words.h"
#include "report/formats.h"
#include "report/inputs.h"
#include "report/stacks.h"
#include "report/suppressions.h"

namespace heddle {
namespace {

std::string paint(const Presentation& presentation, fmt::terminal_color colour, std::string_view text) {
  return presentation.colour ? fmt::format(fmt::emphasis::bold | fg(colour), "{}", text) : std::string(text);
}

std::string coordinatesText(const std::array<unsigned, 3>& at) {
  return at[1] == 0 && at[2] == 0 ? std::to_string(at[0]) : fmt::format("({}, {}, {})", at[0], at[1], at[2]);
}

std::string sourceText(const SourceLine& place) {
  constexpr std::size_t kWidest = 160;
  const std::vector<std::string>& lines = linesOf(place);
  if (place.line == 0 || place.line > lines.size()) return {};
  std::string_view line = lines[place.line - 1];
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  return fmt::format("  {:>6} | {}{}\n", place.line, printable(line.substr(0, kWidest)),
                     line.size() > kWidest ? " ..." : "");
}

std::string frameText(std::string_view start, const SourceLine& frame) {
  return printable(fmt::format("           {} {} at {}:{}\n", start, frameName(frame), frame.file, frame.line));
}

std::string excerpt(const Location& location, const Stacks& stacks, const std::string& title) {
  const auto [lead, rest, between] = stacks.fold(location);
  std::string text = fmt::format("  {}:{}: {}\n", printable(lead->file), lead->line, title) + sourceText(*lead);
  if (lead != &location) {
    text +=
        frameText(between == 0 ? "within" : fmt::format("{} further in, within", countOf(between, "call")), location);
    if (location.thread) text += sourceText(location);
  }
  for (const SourceLine* caller : rest) {
    if (caller != nullptr) {
      text += frameText("called from", *caller);
    } else if (rest.back() != nullptr) {
      text += "           ...\n";
    }
  }
  return text;
}

// The program's own line comes first, even if that is only the launch.
std::string excerpts(const Finding& finding, const Presentation& presentation, fmt::terminal_color colour) {
  const Stacks stacks(finding);
  const auto isOwn = [&](const Location& at) { return stacks.touchesProgram(at); };
  const auto textOf = [&](const Location& at, fmt::terminal_color own) {
    return excerpt(at, stacks, paint(presentation, own, printable(whoAndWhat(at))));
  };
  const auto last = std::find_if(finding.related.rbegin(), finding.related.rend(), isOwn);
  const bool leads = last != finding.related.rend() && std::ranges::none_of(finding.locations, isOwn);
  std::string text = leads ? textOf(*last, fmt::terminal_color::blue) : "";
  for (const Location& at : finding.locations) text += textOf(at, colour);
  for (const Location& at : finding.related) {
    if (!leads || &at != &*last) text += textOf(at, fmt::terminal_color::blue);
  }
  return text;
}

std::string outcomesText(const Report& report) {
  constexpr std::size_t kMost = 10;
  constexpr std::size_t kWidest = 60;
  // Those of the smallest input that has several.
  std::map<Inputs, std::vector<const Outcome*>, decltype(&isSmaller)> byInput(isSmaller);
  for (const Outcome& outcome : report.outcomes) byInput[outcome.inputs].push_back(&outcome);
  const auto several = std::ranges::find_if(byInput, [](const auto& entry) { return entry.second.size() > 1; });
  if (several == byInput.end()) return {};
  const auto& [inputs, outcomes] = *several;
  std::string text =
      printable(fmt::format("The result depends on the schedule. {} are {} distinct outcomes:\n",
                            inputs.empty() ? "There" : "With " + describeInputs(inputs) + " there", outcomes.size()));
  for (std::size_t i = 0; i < std::min(kMost, outcomes.size()); ++i) {
    const Outcome& outcome = *outcomes[i];
    std::string start = printable(outcome.output.substr(0, kWidest));
    std::ranges::replace(start, '\n', ' ');
    text += fmt::format("  {:>6} x exit {}, \"{}\"{} (--replay {})\n", outcome.count, outcome.exit, start,
                        outcome.output.size() > kWidest ? "..." : "", printable(outcome.replay));
  }
  return text;
}

std::string linesText(const Finding& finding) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < finding.locations.size(); ++i) {
    const Location& at = finding.locations[i];
    const bool isAsBefore = i != 0 && at.file == finding.locations[i - 1].file;
    parts.push_back(isAsBefore ? std::to_string(at.line) : fmt::format("{}:{}", at.file, at.line));
  }
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

std::string pairsText(std::span<const Finding> pairs) {
  constexpr std::size_t kMost = 8;
  std::string text = pairs.empty() ? "" : fmt::format("  the same change would end {} more:\n", pairs.size());
  for (const Finding& pair : pairs.first(std::min(kMost, pairs.size())))
    text += printable(fmt::format("    {}{}\n", pair.message, linesText(pair)));
  return pairs.size() > kMost ? text + "    ...\n" : text;
}

// The first of each kind speaks for the rest.
std::string consequencesText(const Finding& head, std::span<const Finding> all, const Presentation& presentation) {
  std::string text = all.empty() ? "" : "  what may follow from it:\n";
  std::set<Kind> kinds;
  for (const Finding& finding : all) {
    if (!kinds.insert(finding.kind).second) continue;
    const auto others = std::ranges::count(all, finding.kind, &Finding::kind) - 1;
    text += printable(fmt::format("    {}: {}{}{}\n", name(finding.kind), finding.message, linesText(finding),
                                  others != 0 ? fmt::format(", and {} more", others) : ""));
    if (!finding.replay.empty() &&
        (isHang(finding.kind) || finding.kind == Kind::ExitStatus || finding.firstRun != head.firstRun))
      text += printable(fmt::format("      replay: {}\n", presentation.replayCommand(finding)));
  }
  return text;
}

std::string unlaunchedText(const Report& report, const Presentation& presentation) {
  constexpr std::size_t kMost = 5;
  const std::vector<std::string>& all = report.unlaunched;
  if (all.empty() || fails(report, presentation.strict) || !report.refusal.empty()) return {};
  std::string text = fmt::format("heddle: {} never launched, and so not checked:\n",
                                 countOf(all.size(), "kernel") + (all.size() == 1 ? " was" : " were"));
  for (std::size_t i = 0; i < std::min(kMost, all.size()); ++i)
    text += fmt::format("  {}\n", printable(shortSignature(all[i])));
  return all.size() > kMost ? text + "  ...; --report lists them all\n" : text;
}

// What marks a family among those that have been shown.
constexpr char kFamilyMark = '\0';

std::size_t familiesIn(const std::set<std::string>& shown) {
  return std::ranges::count(shown, kFamilyMark, [](const std::string& key) { return key[0]; });
}

}  // namespace

std::string Presentation::replayCommand(const Finding& finding) const {
  Presentation own = *this;
  if (!finding.arguments.empty()) own.arguments = argumentsForReplay({finding.arguments});
  if (!finding.programArguments.empty()) own.arguments = argumentsForReplay(finding.programArguments);
  return own.replayCommand(finding.replay);
}

std::string Presentation::replayCommand(const std::string& token, std::string_view verb) const {
  if (program.empty()) return fmt::format("HEDDLE_OPTIONS={}{}", quoteWord("--replay " + token + flags), arguments);
  return fmt::format("heddle {} --replay {}{} {}{}", verb, token, flags, program, arguments);
}

std::string flagsForReplay(const Options& options) {
  std::string flags;
  for (const std::string& pattern : options.kernels) flags += " --kernel " + quoteWord(pattern);
  for (const std::string& folder : options.includes) flags += " -I " + quoteWord(folder);
  for (const std::string& macro : options.macros) flags += " -D " + quoteWord(macro);
  return options.compiler.empty() ? flags : flags + " " + quoteWord("--nvcc-flags=" + options.compiler);
}

std::string argumentsForReplay(const std::vector<std::string>& arguments) {
  std::string text = arguments.empty() ? "" : " --";
  for (const std::string& argument : arguments) text += " " + quoteWord(argument);
  return text;
}

std::string whoAndWhat(const Location& location) {
  std::string text = location.label;
  if (!location.value.empty()) text += " of " + location.value;
  if (location.isOfProgram && location.block) return text + " by program " + coordinatesText(*location.block);
  if (location.thread) text += " by thread " + coordinatesText(*location.thread);
  if (location.block) text += " in block " + coordinatesText(*location.block);
  return text;
}

std::string toText(const Finding& finding, const Presentation& presentation) {
  using enum fmt::terminal_color;
  const fmt::terminal_color colour = std::array{red, yellow, cyan}[static_cast<unsigned>(finding.severity)];
  std::string text = fmt::format(
      "{}: {}\n", paint(presentation, colour, fmt::format("{}[{}]", name(finding.severity), name(finding.kind))),
      printable(finding.message));
  const std::string times = finding.count > 1 ? countOf(finding.count, "time") : "";
  if (!finding.kernel.empty())
    text += fmt::format("  in {}{}{}\n", printable(shortSignature(finding.kernel)), times.empty() ? "" : ", ", times);
  if (finding.kernel.empty() && !times.empty()) text += "  " + times + "\n";
  text += excerpts(finding, presentation, colour);
  for (const std::string& note : finding.notes) text += fmt::format("  note: {}\n", printable(note));
  if (!finding.inputs.empty())
    text += fmt::format("  input: {}, the smallest that showed it\n", printable(describeInputs(finding.inputs)));
  for (const std::string& line : finding.extent) text += fmt::format("  seen: {}\n", printable(line));
  if (!finding.help.empty())
    text += fmt::format("  {}: {}\n", paint(presentation, green, "help"), printable(finding.help));
  if (!finding.replay.empty()) text += fmt::format("  replay: {}\n", printable(presentation.replayCommand(finding)));
  return text + "\n";
}

std::string toText(const Family& family, const Presentation& presentation) {
  std::string text = toText(family.head, presentation);
  text.pop_back();
  return text + pairsText(family.pairs) + consequencesText(family.head, family.consequences, presentation) + "\n";
}

std::string textOfNew(const std::vector<Finding>& findings, const Presentation& presentation,
                      std::set<std::string>& shown) {
  std::string text;
  std::size_t count = familiesIn(shown);
  for (const Family& family : familiesOf(findings)) {
    std::vector<Finding> fresh;
    std::ranges::copy_if(family.all, std::back_inserter(fresh),
                         [&](const Finding& one) { return !shown.contains(shownAs(one)); });
    if (fresh.size() == family.all.size()) {
      // Findings are shown as they are made, so errors have room of their own, which earlier warnings cannot take.
      if (count >= (family.head.severity == Severity::Error ? 2 : 1) * kMostFindingsShown) continue;
      text += toText(family, presentation);
      count += shown.insert(kFamilyMark + shownAs(family.head)).second ? 1 : 0;
    } else if (!fresh.empty()) {
      const auto rest =
          std::ranges::find_if(fresh, [](const Finding& one) { return !one.isPair && !one.cause.empty(); });
      text += printable(fmt::format("More on the {} above{}:\n", name(family.head.kind), linesText(family.head))) +
              pairsText({fresh.begin(), rest}) + consequencesText(family.head, {rest, fresh.end()}, presentation) +
              "\n";
    }
    for (const Finding& finding : fresh) shown.insert(shownAs(finding));
  }
  return text;
}

std::string summaryText(const Report& report, const Presentation& presentation) {
  std::string text = outcomesText(report);
  if (!report.story.empty()) {
    text += report.preemptions == 0
                ? "The simplest schedule found preempts no thread. It only needs them to run in this order:\n"
                : fmt::format("The simplest schedule found has {}:\n", countOf(report.preemptions, "preemption"));
    for (std::size_t i = 0; i < report.story.size(); ++i)
      text += fmt::format("  {:>2}. {}\n", i + 1, printable(report.story[i]));
    text += fmt::format("  replay: {}\n", printable(presentation.replayCommand(report.shrunk)));
  }
  for (const Suppression& entry : report.suppressions) {
    if (!entry.used) text += printable(fmt::format("{}: unused suppression: {}\n", placeOf(entry), entry.text));
  }
  for (const std::string& notice : report.notices) text += printable(notice) + "\n";
  if (report.repeats != 0)
    text += fmt::format("heddle: {} repeated an earlier one, and did not have to run\n",
                        report.repeats == 1 ? "1 launch" : fmt::format("{} launches", report.repeats));
  if (!fails(report, presentation.strict) && report.refusal.empty()) text += inputsText(report);
  text += unlaunchedText(report, presentation);
  if (!report.unfinished.empty() && report.unfinished != report.refusal)
    text += fmt::format("heddle: {}\n", printable(report.unfinished));
  if (!report.refusal.empty()) return text + fmt::format("heddle: {}\n", printable(report.refusal));
  if (report.findings.empty() && report.accepted.empty() && report.outcomes.empty()) return text;
  const auto count = [&](Severity severity) {
    const auto isOwn = [&](const Finding& finding) { return finding.severity == severity && finding.cause.empty(); };
    return countOf(std::ranges::count_if(report.findings, isOwn), name(severity));
  };
  text += fmt::format("heddle: {}, {}", count(Severity::Error), count(Severity::Warning));
  if (!report.accepted.empty()) text += fmt::format(", {} accepted", report.accepted.size());
  constexpr std::array kVerdicts{"a sample", "the search is complete", "the search is bounded",
                                 "the search was cut short"};
  if (!report.outcomes.empty())
    text += fmt::format(" in {}; {}", countOf(report.schedules, report.inputs.empty() ? "schedule" : "run"),
                        kVerdicts[static_cast<unsigned>(report.coverage)]);
  return text + "\n";
}

std::string shownAs(const Finding& finding) { return identityOf(finding) + std::string(name(finding.severity)); }

std::string toText(const Report& report, const Presentation& presentation, std::set<std::string> shown) {
  std::string text = textOfNew(report.findings, presentation, shown);
  if (!std::ranges::all_of(report.findings, [&](const Finding& finding) { return shown.contains(shownAs(finding)); }))
    text += fmt::format("Only {} findings are shown; --report lists them all.\n", familiesIn(shown));
  return text + summaryText(report, presentation);
}

std::ostream& operator<<(std::ostream& out, Kind kind) { return out << name(kind); }
std::ostream& operator<<(std::ostream& out, const Finding& finding) { return out << toText(finding, {}); }
std::ostream& operator<<(std::ostream& out, const Report& report) {
  const std::string text = toText(report, {});
  return out << (text.empty() ? "no findings" : "\n" + text);
}

}  // namespace heddle
