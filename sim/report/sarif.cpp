// SARIF 2.1.0, as code scanning services read it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/findings.h"
#include "base/source.h"
#include "report/causes.h"
#include "report/formats.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
constexpr const char* kRootName = "%SRCROOT%";

std::string uriOf(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char letter : path) {
    const bool plain = std::isalnum(letter) != 0 ||
                       std::string_view("/._-~").find(static_cast<char>(letter)) != std::string_view::npos;
    uri += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

// In a message, square brackets make links, and braces placeholders, unless they are escaped.
Json messageOf(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("[]\\{}").find(letter) != std::string_view::npos)
      escaped += letter == '{' || letter == '}' ? letter : '\\';
    escaped += letter;
  }
  return {{"text", escaped}};
}

Json ruleOf(Kind kind) {
  return {{"id", name(kind)},
          {"shortDescription", {{"text", meaningOf(kind)}}},
          {"fullDescription", {{"text", fmt::format("{} {}", meaningOf(kind), guidanceFor(kind))}}},
          {"help", {{"text", guidanceFor(kind)}}}};
}

class Results {
 public:
  Results(const Report& report, const Presentation& presentation) : report_(report), presentation_(presentation) {}

  Json resultOf(const Family& family) {
    const Finding& finding = family.head;
    Json result{{"ruleId", name(finding.kind)},
                {"ruleIndex", static_cast<unsigned>(finding.kind)},
                {"level", name(finding.severity)},
                {"message", messageOf(finding.message + (finding.help.empty() ? "" : ". Help: " + finding.help))},
                {"occurrenceCount", std::max<std::uint64_t>(finding.count, 1)},
                {"locations", Json::array()},
                {"relatedLocations", Json::array()},
                {"partialFingerprints", {{"heddle/v1", fingerprintOf(finding)}}},
                {"properties", {{"kernel", finding.kernel}, {"replay", presentation_.replayCommand(finding)}}}};
    const auto cite = [&](const Location& location, const std::string& text) {
      Json& list = result[result["locations"].empty() ? "locations" : "relatedLocations"];
      list.push_back(
          {{"physicalLocation",
            {{"artifactLocation", artifactOf(location)}, {"region", {{"startLine", std::max(location.line, 1U)}}}}},
           {"message", messageOf(text)}});
      list.back()["id"] = result["relatedLocations"].size();
    };
    for (const auto* locations : {&finding.locations, &finding.related}) {
      for (const Location& location : *locations) cite(location, whoAndWhat(location));
    }
    // Code scanning rejects a result that has no place.
    if (result["locations"].empty())
      cite({{.file = presentation_.program.empty() ? "program" : presentation_.program}}, "the program");
    for (const Finding& other : family.all.subspan(1)) {
      for (const Location& location : other.locations)
        cite(location,
             fmt::format("{} {}: {}", other.isPair ? "also" : "what may follow,", name(other.kind), other.message));
    }
    if (!report_.fix.empty() && fails(finding, presentation_.strict)) result["fixes"].push_back(fix());
    return result;
  }

  std::string root() const { return uriOf((root_ / "").string()); }

 private:
  std::string pathOf(const SourceLine& place) const {
    const fs::path whole = wholePathOf(place);
    const fs::path within = whole.lexically_relative(root_);
    return *within.begin() == ".." ? whole : within;
  }

  Json artifactOf(const SourceLine& place) const {
    const std::string path = pathOf(place);
    Json artifact{{"uri", uriOf(path)}};
    if (!path.starts_with('/')) artifact["uriBaseId"] = kRootName;
    return artifact;
  }

  // It goes by what the lines say, so that it outlives edits elsewhere. Equal ones are numbered.
  std::string fingerprintOf(const Finding& finding) {
    std::set<std::string> parts;
    for (const Location& at : finding.locations) {
      const std::string code = squeezedCodeOf(linesOf(at), at.line);
      parts.insert(fmt::format("{}\n{}\n{}", pathOf(at), at.function, code.empty() ? std::to_string(at.line) : code));
    }
    const std::uint64_t digest =
        mixText(0, fmt::format("{} {} {}", name(finding.kind), parts.empty() ? finding.message : finding.variable,
                               fmt::join(parts, "\n")));
    return fmt::format("{:016x}:{}", digest, ++seen_[digest]);
  }

  Json fix() const {
    std::map<std::string, Json> changes;
    for (const Edit& edit : report_.fix) {
      Json& change = changes[pathOf(edit.place)];
      change["artifactLocation"] = artifactOf(edit.place);
      change["replacements"].push_back({{"deletedRegion",
                                         {{"startLine", edit.place.line},
                                          {"startColumn", 1},
                                          {"endLine", edit.place.line + (edit.replaces ? 1 : 0)},
                                          {"endColumn", 1}}},
                                        {"insertedContent", {{"text", edit.text}}}});
    }
    Json all{{"description", messageOf("The patch that heddle fix has verified.")}};
    for (const auto& [file, change] : changes) all["artifactChanges"].push_back(change);
    return all;
  }

  const Report& report_;
  const Presentation& presentation_;
  const fs::path root_ = repositoryRoot();
  std::map<std::uint64_t, unsigned> seen_;
};

}  // namespace

std::string toSarif(const Report& report, const Presentation& presentation) {
  Json rules = Json::array();
  for (unsigned kind = 0; kind < kKindCount; ++kind) rules.push_back(ruleOf(static_cast<Kind>(kind)));
  Results maker(report, presentation);
  Json results = Json::array();
  for (const Family& family : familiesOf(report.findings)) results.push_back(maker.resultOf(family));
  const std::string& failure = report.refusal.empty() ? report.unfinished : report.refusal;
  Json invocation{{"executionSuccessful", failure.empty()}};
  if (!failure.empty())
    invocation["toolExecutionNotifications"].push_back({{"level", "error"}, {"message", messageOf(failure)}});
  const Json run{{"tool", {{"driver", {{"name", "heddle"}, {"rules", rules}}}}},
                 {"originalUriBaseIds", {{kRootName, {{"uri", maker.root()}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", results}};
  const Json log{
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace heddle
