// One self-contained page, with no script: the findings, their source with the lines marked, and timelines of their
// blocks and streams.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/findings.h"
#include "base/inputs.h"
#include "base/names.h"
#include "base/source.h"
#include "base/words.h"
#include "report/formats.h"
#include "report/merge.h"
#include "report/stacks.h"
#include "report/timeline.h"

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
.step{background:#dcebfa}.falls{background:#c62f2f;color:#fff}.astray{background:#f9d3cf}
.gone{color:#8a93a3}.mark{background:#ffe9a8}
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
        labels += fmt::format("\n      called from {} at {}:{}", frameName(caller), caller.file, caller.line);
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

std::string cellOf(const Timeline::Release& release, unsigned warp, bool isFirstFall) {
  const std::vector<Timeline::Wait> astray = strays(release, warp);
  std::string details;
  for (const Timeline::Wait& wait : warp < release.warps.size() ? release.warps[warp] : astray) {
    if (wait.line != 0) details += fmt::format("{} at line {}. ", countOf(wait.lanes, "lane"), wait.line);
  }
  if (details.empty()) return "<td class=gone>&times;";
  return fmt::format("<td class={} title='{}'>{}",
                     astray.empty() ? "step"
                     : isFirstFall  ? "falls"
                                    : "astray",
                     details, astray.empty() ? usualWait(release).line : astray.front().line);
}

std::string describeFall(const Timeline::Release& fall) {
  std::vector<std::string> parts;
  for (unsigned warp = 0; warp < fall.warps.size() && parts.size() < 4; ++warp) {
    for (const Timeline::Wait& wait : strays(fall, warp)) {
      const std::string who = fall.warps[warp].size() == 1 ? "" : countOf(wait.lanes, "lane") + " of ";
      parts.push_back(fmt::format("{}warp {} at line {}", who, warp, wait.line));
    }
  }
  return fmt::format("<p><b>First out of step:</b> {}, while most of the block waits at line {}.",
                     fmt::join(parts, ", "), usualWait(fall).line);
}

std::string timelineOf(const Timeline& timeline) {
  const Timeline::Release* fall = firstFall(timeline);
  std::string html = fmt::format(
      "<p>The warps of block ({}){}, from left to right in time. A cell is the line of the barrier where the warp "
      "waited. In red, lanes are out of step with the rest, and &times; has exited.{}<div class=wide><table "
      "class=timeline>",
      fmt::join(timeline.block, ", "),
      timeline.kernel.empty() ? "" : " of <code>" + escapeMarkup(shortSignature(timeline.kernel)) + "</code>",
      fall != nullptr ? describeFall(*fall) : "");
  for (unsigned warp = 0; warp < std::min(timeline.warps, 32U); ++warp) {
    html += fmt::format("<tr><th>warp {}", warp);
    std::uint64_t expected = 0;
    for (const Timeline::Release& release : timeline.releases) {
      if (std::exchange(expected, release.number + 1) != release.number) html += "<td class=gone>&hellip;";
      html += cellOf(release, warp, &release == fall);
    }
    for (const Timeline::Mark& mark : timeline.marks) {
      if (mark.warp == warp) html += fmt::format("<td class=mark>{}, line {}", escapeMarkup(mark.label), mark.line);
    }
  }
  return html + "</table></div>";
}

std::string streamsOf(const std::vector<StreamLane>& lanes) {
  if (lanes.empty()) return {};
  std::string html =
      "<p>The work of each side, from left to right. Nothing orders the two that are marked.<div class=wide><table "
      "class='timeline streams'>";
  for (const StreamLane& lane : lanes) {
    html += "<tr><th>" + escapeMarkup(lane.name);
    for (std::size_t i = 0; i < lane.work.size(); ++i)
      html += fmt::format("<td class={}>{}, line {}", i == lane.cited ? "mark" : "step",
                          escapeMarkup(lane.work[i].label), lane.work[i].line);
  }
  return html + "</table></div>";
}

std::string placesOf(const Finding& finding) {
  std::string html;
  for (const Location& at : finding.locations)
    html += fmt::format(" <code>{}:{}</code>", escapeMarkup(at.file.substr(at.file.rfind('/') + 1)), at.line);
  return html;
}

std::string contentsOf(const std::vector<Family>& families) {
  std::string html;
  for (std::size_t i = 0; families.size() > 1 && i < std::min(kMostFindingsShown, families.size()); ++i) {
    const Finding& head = families[i].head;
    html += fmt::format("<li><a href=#f{}>{}</a>: {}", i, name(head.kind), escapeMarkup(head.message));
    html += placesOf(head);
  }
  return html.empty() ? html : "<ol>" + html + "</ol>";
}

// It leaves the element open.
std::string detailsOf(const Finding& finding, const std::string& attributes, const std::string& title,
                      const Presentation& presentation) {
  std::string html =
      fmt::format("\n<details class={}{}><summary>{}[{}]: {}{}</summary><p><code>{}</code> {}{}",
                  name(finding.severity), attributes, title, name(finding.kind), escapeMarkup(finding.message),
                  finding.cause.empty() ? "" : placesOf(finding), escapeMarkup(shortSignature(finding.kernel)),
                  countOf(finding.count, "time"), sourceOf(finding));
  html += streamsOf(finding.streams);
  if (finding.timeline) html += timelineOf(*finding.timeline);
  for (const Timeline& timeline : finding.timelines) html += timelineOf(timeline);
  for (const std::string& note : finding.notes) html += "<p>Note: " + escapeMarkup(note);
  if (!finding.inputs.empty()) html += "<p><b>Smallest input:</b> " + escapeMarkup(describeInputs(finding.inputs));
  for (const std::string& line : finding.extent) html += "<p>Seen " + escapeMarkup(line);
  // That of one which stands under another would only mend a symptom.
  if (!finding.help.empty() && finding.cause.empty()) html += "<p><b>Help:</b> " + escapeMarkup(finding.help);
  return html + fmt::format("<pre>{}</pre>", escapeMarkup(presentation.replayCommand(finding)));
}

// The first of each kind speaks for the rest. A hang is open, because its timeline tells the whole story.
std::string foldedByKind(std::span<const Finding> all, const std::string& title, const Presentation& presentation) {
  std::string html;
  std::set<Kind> kinds;
  for (auto first = all.begin(); first != all.end(); ++first) {
    if (!kinds.insert(first->kind).second) continue;
    html += detailsOf(*first, isHang(first->kind) ? " open" : "", title, presentation);
    std::string rest;
    std::set<std::string> places;
    for (auto other = first + 1; other != all.end(); ++other) {
      if (other->kind != first->kind) continue;
      rest += detailsOf(*other, "", title, presentation) + "</details>";
      places.insert(placesOf(*other));
    }
    html += "</details>";
    if (!rest.empty())
      html +=
          fmt::format("<details><summary>more of that kind, at{}</summary>{}</details>", fmt::join(places, ";"), rest);
  }
  return html;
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
  const std::vector<Family> families = familiesOf(report.findings);
  html += contentsOf(families);
  for (std::size_t i = 0; i < families.size(); ++i) {
    const Finding& head = families[i].head;
    html += detailsOf(head, fmt::format(" id=f{}{}", i, i < kMostFindingsShown ? " open" : ""),
                      std::string(name(head.severity)), presentation);
    html += foldedByKind(families[i].pairs, "also ", presentation) +
            foldedByKind(families[i].consequences, "may follow ", presentation) + "</details>";
  }
  return html + "\n</html>\n";
}

}  // namespace heddle
