// One self-contained page, with no script: the findings, their source with the lines marked, and a timeline of the
// warps.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "report/formats.h"
#include "report/source.h"

namespace heddle {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>heddle report</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><style>
body{font:15px/1.45 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem;color:#1c2330;background:#fff}
pre,code,table{font:13px/1.5 ui-monospace,monospace}pre{white-space:pre-wrap;overflow-wrap:anywhere}p{margin:.4em 0}
details{border:1px solid #d5dae3;border-left:5px solid #3973b8;border-radius:5px;padding:.6rem 1rem;margin:1rem 0}
.error{border-left-color:#c62f2f}.warning{border-left-color:#c98a00}summary{font-weight:600;cursor:pointer}
.wide{overflow-x:auto;margin:.6rem 0}th{font-weight:400;color:#5b6575;text-align:right;padding:0 .6em;white-space:pre}
.source{border-collapse:collapse;width:100%;background:#f6f8fb}.source td{white-space:pre;width:100%}
.marked{background:#ffe6e3}.source i{color:#a32020}.timeline td{text-align:center;padding:.1em .4em;white-space:pre}
.step{background:#dcebfa}.astray{background:#c62f2f;color:#fff}.gone{color:#8a93a3}.mark{background:#ffe9a8}
</style><h1>heddle report</h1>)";

std::string sourceOf(const Finding& finding) {
  constexpr unsigned kContext = 2;
  std::map<std::string, std::map<unsigned, std::string>> shown;  // by file and line: its labels
  std::map<std::string, const Location*> places;
  for (const auto* locations : {&finding.locations, &finding.related}) {
    for (const Location& at : *locations) {
      places[at.file] = &at;
      for (unsigned line = at.line - std::min(at.line - 1, kContext); line <= at.line + kContext; ++line)
        shown[at.file][line];
      std::string& labels = shown[at.file][at.line];
      labels += "\n  ^ " + whoAndWhat(at);
      for (const SourceLine& caller : at.callers)
        labels += fmt::format("\n      called from {} at {}:{}", caller.function, caller.file, caller.line);
    }
  }
  std::string html;
  for (const auto& [file, lines] : shown) {
    const std::vector<std::string>& text = linesOf(*places[file]);
    html += fmt::format("<div class=wide><code>{}</code><table class=source>", escapeMarkup(file));
    for (const auto& [line, labels] : lines) {
      const bool known = line != 0 && line <= text.size();
      if (!known && labels.empty()) continue;
      if (line != lines.begin()->first && !lines.contains(line - 1)) html += "<tr><th>&vellip;<td>";
      html += fmt::format("<tr{}><th valign=top>{}<td>{}<i>{}</i>", labels.empty() ? "" : " class=marked", line,
                          known ? escapeMarkup(text[line - 1].substr(0, 400)) : "", escapeMarkup(labels));
    }
    html += "</table></div>";
  }
  return html;
}

// The barrier at which most lanes waited.
std::uint64_t usualPlace(const Timeline::Release& release) {
  std::map<std::uint64_t, unsigned> lanes{{0, 0}};
  for (const auto& warp : release.warps) {
    for (const Timeline::Wait& wait : warp) lanes[wait.place] += wait.line != 0 ? wait.lanes : 0;
  }
  return std::ranges::max_element(lanes, {}, [](const auto& entry) { return entry.second; })->first;
}

std::string cellOf(const Timeline::Release& release, unsigned warp) {
  std::string text;
  bool astray = false;
  for (const Timeline::Wait& wait : warp < release.warps.size() ? release.warps[warp] : std::vector<Timeline::Wait>{}) {
    if (wait.line == 0) continue;
    astray = astray || wait.place != usualPlace(release);
    text += (text.empty() ? "" : "/") + std::to_string(wait.line);
  }
  return text.empty() ? "<td class=gone>&times;" : fmt::format("<td class={}>{}", astray ? "astray" : "step", text);
}

std::string timelineOf(const Timeline& timeline) {
  std::string html = fmt::format(
      "<p>The warps of block ({}), from left to right in time. A cell is the line of the barrier where the warp "
      "waited. Red is out of step with the rest, and &times; has exited.<div class=wide><table class=timeline>",
      fmt::join(timeline.block, ", "));
  for (unsigned warp = 0; warp < std::min(timeline.warps, 32U); ++warp) {
    html += fmt::format("<tr><th>warp {}", warp);
    std::uint64_t expected = 0;
    for (const Timeline::Release& release : timeline.releases) {
      if (std::exchange(expected, release.number + 1) != release.number) html += "<td class=gone>&hellip;";
      html += cellOf(release, warp);
    }
    for (const Timeline::Mark& mark : timeline.marks) {
      if (mark.warp == warp) html += fmt::format("<td class=mark>{}, line {}", escapeMarkup(mark.label), mark.line);
    }
  }
  return html + "</table></div>";
}

}  // namespace

std::string escapeMarkup(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    escaped += std::string_view("<>&\"'").find(letter) != std::string_view::npos ? fmt::format("&#{};", int{letter})
                                                                                 : std::string(1, letter);
  }
  return escaped;
}

std::string toHtml(const Report& report, const Presentation& presentation) {
  const std::string summary = summaryText(report, presentation);
  std::string html = fmt::format("{}<pre>{}</pre>", kHead, summary.empty() ? "No findings." : escapeMarkup(summary));
  for (const Finding& finding : report.findings) {
    const bool open = &finding < report.findings.data() + std::min(kMostFindingsShown, report.findings.size());
    html += fmt::format("\n<details class={0}{1}><summary>{0}[{2}]: {3}</summary><p><code>{4}</code> &times; {5}{6}",
                        name(finding.severity), open ? " open" : "", name(finding.kind), escapeMarkup(finding.message),
                        escapeMarkup(finding.kernel), finding.count, sourceOf(finding));
    if (finding.timeline) html += timelineOf(*finding.timeline);
    for (const std::string& note : finding.notes) html += "<p>Note: " + escapeMarkup(note);
    if (!finding.help.empty()) html += "<p><b>Help:</b> " + escapeMarkup(finding.help);
    html += fmt::format("<pre>{}</pre></details>", escapeMarkup(presentation.replayCommand(finding.replay)));
  }
  return html + "\n</html>\n";
}

}  // namespace heddle
