// The JSON report, both ways.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/refusal.h"
#include "report/causes.h"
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
      field("in_program", x.isOfProgram), field("callers", x.callers);
}
void describe(Timeline::Wait& x, auto field) {
  field("line", x.line), field("lanes", x.lanes), field("place", x.place);
}
void describe(Timeline::Release& x, auto field) { field("number", x.number), field("warps", x.warps); }
void describe(Timeline::Mark& x, auto field) {
  field("warp", x.warp), field("before", x.before), field("line", x.line), field("label", x.label);
}
void describe(Timeline& x, auto field) {
  field("block", x.block), field("warps", x.warps), field("releases", x.releases), field("marks", x.marks),
      field("kernel", x.kernel);
}
void describe(StreamLane& x, auto field) { field("name", x.name), field("work", x.work), field("cited", x.cited); }
void describe(Remedy& x, auto field) {
  field("change", x.change), field("file", x.place.file), field("line", x.place.line), field("after", x.after);
}
void describe(Edit& x, auto field) {
  field("file", x.place.file), field("line", x.place.line), field("text", x.text), field("replaces", x.replaces);
}
void describe(Finding& x, auto field) {
  field("kind", x.kind), field("severity", x.severity), field("message", x.message), field("kernel", x.kernel);
  field("variable", x.variable), field("count", x.count), field("locations", x.locations), field("related", x.related);
  field("notes", x.notes), field("help", x.help), field("replay", x.replay), field("schedule", x.firstRun),
      field("timeline", x.timeline);
  field("id", x.id), field("cause", x.cause), field("remedies", x.remedies), field("timelines", x.timelines),
      field("streams", x.streams), field("arguments", x.arguments), field("fingerprints", x.fingerprints);
  field("inputs", x.inputs), field("program_arguments", x.programArguments), field("fails_at", x.failsAt),
      field("extent", x.extent);
}
void describe(Outcome& x, auto field) {
  // JSON holds only text. Other bytes are spelled out, and the whole is given in hexadecimal too.
  std::string text = validUtf8(x.output);
  std::optional<std::string> exact;
  if (text != x.output)
    exact = fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(x.output.begin(), x.output.end()), ""));
  field("stdout", text), field("stdout_hex", exact), field("exit", x.exit), field("count", x.count);
  field("replay", x.replay), field("schedule", x.firstRun), field("inputs", x.inputs);
  x.output = exact ? fromHex(*exact) : text;
}
void describe(Share& x, auto field) {
  field("search", x.search), field("of", x.of), field("shards", x.shards), field("exhausted", x.exhausted);
}
void describe(Suppression& x, auto field) {
  field("file", x.file), field("line", x.line), field("text", x.text), field("used", x.used);
}
void describe(FileLines& x, auto field) { field("file", x.file), field("lines", x.lines); }
void describe(Report& x, auto field) {
  field("schedules", x.schedules), field("coverage", x.coverage), field("findings", x.findings),
      field("accepted", x.accepted);
  field("outcomes", x.outcomes), field("suppressions", x.suppressions), field("notices", x.notices),
      field("refusal", x.refusal);
  field("story", x.story), field("shrunk", x.shrunk), field("preemptions", x.preemptions);
  field("unfinished", x.unfinished), field("shares", x.shares), field("unlaunched", x.unlaunched), field("fix", x.fix);
  field("repeats", x.repeats), field("inputs", x.inputs), field("unreached", x.unreached);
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
  } else if constexpr (std::is_same_v<T, Inputs>) {
    Json object;
    for (const auto& [key, word] : value) object[key] = word;
    return object;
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
  } else if constexpr (std::is_same_v<T, Inputs>) {
    for (const auto& [key, word] : json.get_ref<const Json::object_t&>())
      value.emplace_back(key, word.template get<std::string>());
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

// A consequence that was sought stays in the list, where scripts look for it.
Json writeFindings(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Family& family : familiesOf(findings)) {
    const std::size_t head = list.size();
    for (Finding finding : family.all) {
      Json written = write(finding);
      const bool isListed = finding.cause.empty() || (finding.isSought && !finding.isPair);
      (isListed ? list : list[head][finding.isPair ? "pairs" : "consequences"]).push_back(std::move(written));
    }
  }
  return list;
}

std::vector<Finding> readFindings(const Json& list) {
  std::vector<Finding> findings;
  for (const Json& item : list) {
    read(item, findings.emplace_back());
    findings.back().isSought = !findings.back().cause.empty();
    for (const std::string_view part : {"pairs", "consequences"}) {
      for (const Json& under : item.value(part, Json::array())) {
        read(under, findings.emplace_back());
        findings.back().isPair = part == "pairs";
      }
    }
  }
  return findings;
}

}  // namespace

std::string toJson(const Report& report) {
  Report copy = report;
  Json json{{"version", kVersion}, {"schedules", 0}, {"complete", report.complete()}};
  copy.findings.clear();
  json.update(write(copy));
  json["findings"] = writeFindings(report.findings);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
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
    report.findings = readFindings(json["findings"]);
    std::ranges::sort(report.unlaunched);
    return report;
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("it is not a heddle report: {}", error.what()));
  }
}

}  // namespace heddle
