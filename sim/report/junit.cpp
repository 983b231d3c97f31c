// JUnit XML: a test case for each cause, or one that passes.
#include <fmt/format.h>

#include "report/formats.h"

namespace heddle {

std::string toJunit(const Report& report, const Presentation& presentation) {
  std::string cases;
  unsigned tests = 0;
  unsigned failures = 0;
  const auto add = [&](const std::string& title, const std::string& body) {
    ++tests;
    cases += fmt::format("    <testcase classname=\"heddle\" name=\"{}\">{}</testcase>\n", escapeMarkup(title), body);
  };
  Presentation plain = presentation;
  plain.colour = false;
  for (const Family& family : familiesOf(report.findings)) {
    const Finding& finding = family.head;
    std::string title(name(finding.kind));
    for (const Location& location : finding.locations) title += fmt::format(" {}:{}", location.file, location.line);
    const std::string text = escapeMarkup(toText(family, plain));
    const bool fails = finding.severity <= (presentation.strict ? Severity::Warning : Severity::Error);
    failures += fails ? 1 : 0;
    add(title, fails ? fmt::format("<failure type=\"{}\" message=\"{}\">{}</failure>", name(finding.kind),
                                   escapeMarkup(finding.message), text)
                     : fmt::format("<system-out>{}</system-out>", text));
  }
  const std::string& failure = report.refusal.empty() ? report.unfinished : report.refusal;
  if (!failure.empty()) add("simulation", fmt::format("<error message=\"{}\"/>", escapeMarkup(failure)));
  if (tests == 0) add("no findings", "");
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      escapeMarkup(presentation.program.empty() ? "heddle" : presentation.program), tests, failures,
      failure.empty() ? 0 : 1, cases);
}

}  // namespace heddle
