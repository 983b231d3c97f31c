// The JSON report, both ways, and SARIF 2.1.0.
#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/refusal.h"
#include "report/formats.h"
#include "report/merge.h"

namespace heddle {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kVersion = 1;
constexpr int kDeepest = 64;

std::string fromHex(const std::string& digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    unsigned char byte = 0;
    const char* end = digits.data() + std::min(at + 2, digits.size());
    if (std::from_chars(&digits[at], end, byte, 16).ptr != &digits[at] + 2)
      throw BadInput("an output's bytes are not hexadecimal");
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// Each type's fields, named once for both directions. A field that is missing on reading keeps its default.
void describe(SourceLine& x, auto field) {
  field("file", x.file), field("line", x.line), field("column", x.column), field("function", x.function);
}
void describe(Location& x, auto field) {
  describe(static_cast<SourceLine&>(x), field);
  field("label", x.label), field("value", x.value), field("thread", x.thread), field("block", x.block),
      field("callers", x.callers);
}
void describe(Timeline::Wait& x, auto field) {
  field("line", x.line), field("lanes", x.lanes), field("place", x.place);
}
void describe(Timeline::Release& x, auto field) { field("number", x.number), field("warps", x.warps); }
void describe(Timeline::Mark& x, auto field) {
  field("warp", x.warp), field("before", x.before), field("line", x.line), field("label", x.label);
}
void describe(Timeline& x, auto field) {
  field("block", x.block), field("warps", x.warps), field("releases", x.releases), field("marks", x.marks);
}
void describe(Finding& x, auto field) {
  field("kind", x.kind), field("severity", x.severity), field("message", x.message), field("kernel", x.kernel);
  field("variable", x.variable), field("count", x.count), field("locations", x.locations), field("related", x.related);
  field("notes", x.notes), field("help", x.help), field("replay", x.replay), field("schedule", x.firstRun),
      field("timeline", x.timeline);
}
void describe(Outcome& x, auto field) {
  // JSON holds only text. Other bytes are spelled out, and the whole is given in hexadecimal too.
  std::string text = validUtf8(x.output);
  std::optional<std::string> exact;
  if (text != x.output)
    exact = fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(x.output.begin(), x.output.end()), ""));
  field("stdout", text), field("stdout_hex", exact), field("exit", x.exit), field("count", x.count);
  field("replay", x.replay), field("schedule", x.firstRun);
  x.output = exact ? fromHex(*exact) : text;
}
void describe(Share& x, auto field) {
  field("search", x.search), field("of", x.of), field("shards", x.shards), field("exhausted", x.exhausted);
}
void describe(Suppression& x, auto field) {
  field("file", x.file), field("line", x.line), field("text", x.text), field("used", x.used);
}
void describe(Report& x, auto field) {
  field("schedules", x.schedules), field("coverage", x.coverage), field("findings", x.findings),
      field("accepted", x.accepted);
  field("outcomes", x.outcomes), field("suppressions", x.suppressions), field("notices", x.notices),
      field("refusal", x.refusal);
  field("story", x.story), field("shrunk", x.shrunk), field("preemptions", x.preemptions);
  field("unfinished", x.unfinished), field("shares", x.shares);
}

constexpr unsigned valuesOf(Kind) { return kKindCount; }
constexpr unsigned valuesOf(Severity) { return 3; }
constexpr unsigned valuesOf(Coverage) { return 4; }

template <class T>
concept Scalar =
    std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, std::array<unsigned, 3>>;

template <class T>
Json write(T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return name(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? write(*value) : Json();
  } else if constexpr (requires { value.begin(); }) {
    Json items = Json::array();
    for (auto& item : value) items.push_back(write(item));
    return items;
  } else {
    Json object = Json::object();
    describe(value, [&](const char* key, auto& field) {
      if (Json written = write(field); !written.is_null()) object[key] = std::move(written);
    });
    return object;
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (Scalar<T>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    unsigned index = 0;
    while (index < valuesOf(T{}) && name(static_cast<T>(index)) != json.get<std::string>()) ++index;
    if (index == valuesOf(T{})) throw BadInput(fmt::format("it holds the unknown name {}", json.dump()));
    value = static_cast<T>(index);
  } else if constexpr (requires { value.has_value(); }) {
    read(json, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
  } else {
    describe(value, [&](const char* key, auto& field) {
      if (json.contains(key)) read(json[key], field);
    });
  }
}

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json sarifLocation(const Location& location) {
  std::string uri = location.file.starts_with('/') ? "file://" : "";
  for (const unsigned char letter : location.file) {
    const bool plain = std::isalnum(letter) != 0 ||
                       std::string_view("/._-~").find(static_cast<char>(letter)) != std::string_view::npos;
    uri += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri}}}, {"region", {{"startLine", std::max(location.line, 1U)}}}}},
          {"message", {{"text", whoAndWhat(location)}}}};
}

// In a SARIF message, square brackets make links unless they are escaped.
std::string sarifText(std::string_view text) {
  std::string escaped;
  for (const char letter : text) (escaped += letter == '[' || letter == ']' || letter == '\\' ? "\\" : "") += letter;
  return escaped;
}

Json sarifResult(const Finding& finding, const Presentation& presentation) {
  Json result{
      {"ruleId", name(finding.kind)},
      {"level", name(finding.severity)},
      {"message", {{"text", sarifText(finding.message + (finding.help.empty() ? "" : ". Help: " + finding.help))}}},
      {"occurrenceCount", finding.count},
      {"locations", Json::array()},
      {"relatedLocations", Json::array()},
      {"properties", {{"kernel", finding.kernel}, {"replay", presentation.replayCommand(finding.replay)}}}};
  for (const auto* locations : {&finding.locations, &finding.related}) {
    for (const Location& location : *locations) {
      Json& list = result[result["locations"].empty() ? "locations" : "relatedLocations"];
      list.push_back(sarifLocation(location));
      list.back()["id"] = result["relatedLocations"].size();
    }
  }
  // Code scanning rejects a result that has no place.
  if (result["locations"].empty())
    result["locations"].push_back(
        sarifLocation({{.file = presentation.program.empty() ? "program" : presentation.program}, "the program"}));
  return result;
}

}  // namespace

std::string toJson(const Report& report) {
  Report copy = report;
  Json json{{"version", kVersion}, {"schedules", 0}, {"complete", report.complete()}};
  json.update(write(copy));
  return dump(json);
}

Report fromJson(const std::string& text) {
  try {
    const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json& value) {
      if (value.is_number_float()) throw BadInput(fmt::format("{} is not a whole number of 64 bits", value.dump()));
      if (depth > kDeepest) throw BadInput(fmt::format("it is nested more than {} deep", kDeepest));
      return true;
    });
    if (json.at("version") != kVersion)
      throw BadInput(fmt::format("it has version {}, and this heddle reads only version 1", json["version"].dump()));
    if (!json.at("findings").is_array()) throw BadInput("its findings are not a list");
    Report report;
    read(json, report);
    return report;
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("it is not a heddle report: {}", error.what()));
  }
}

std::string toSarif(const Report& report, const Presentation& presentation) {
  Json rules = Json::array();
  for (unsigned kind = 0; kind < valuesOf(Kind{}); ++kind)
    rules.push_back(
        {{"id", name(static_cast<Kind>(kind))}, {"shortDescription", {{"text", meaningOf(static_cast<Kind>(kind))}}}});
  Json results = Json::array();
  for (const Finding& finding : report.findings) results.push_back(sarifResult(finding, presentation));
  const std::string& failure = report.refusal.empty() ? report.unfinished : report.refusal;
  Json invocation{{"executionSuccessful", failure.empty()}};
  if (!failure.empty())
    invocation["toolExecutionNotifications"].push_back(
        {{"level", "error"}, {"message", {{"text", sarifText(failure)}}}});
  const Json run{{"tool", {{"driver", {{"name", "heddle"}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", results}};
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

}  // namespace heddle
