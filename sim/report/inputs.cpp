#include "report/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/inputs.h"
#include "base/text.h"
#include "base/words.h"

namespace heddle {
namespace {

struct Tried {
  std::string value;
  bool fails;
};

std::string failuresText(const std::vector<Tried>& line) {
  constexpr std::size_t kMostParts = 4;
  constexpr std::ptrdiff_t kLongRun = 4;
  std::vector<std::string> parts;
  auto at = std::ranges::find(line, true, &Tried::fails);
  while (at != line.end() && parts.size() < kMostParts) {
    const auto end = std::ranges::find(at, line.end(), false, &Tried::fails);
    const bool isLong = end - at >= kLongRun;
    parts.push_back(isLong ? fmt::format("{} to {} (all {} tried)", at->value, std::prev(end)->value, end - at)
                           : at->value);
    at = std::ranges::find(isLong ? end : at + 1, line.end(), true, &Tried::fails);
  }
  if (const auto more = std::ranges::count(at, line.end(), true, &Tried::fails))
    parts.push_back(fmt::format("{} more", more));
  return listOf(parts);
}

// With each run of consecutive numbers as its two ends.
std::string rangesText(const std::vector<std::string>& values, std::size_t most) {
  std::vector<std::string> parts;
  const auto follows = [&](std::size_t i) {
    const auto [before, own] = std::pair(numberIn<std::int64_t>(values[i - 1]), numberIn<std::int64_t>(values[i]));
    return before && own && *before == *own - 1;
  };
  for (std::size_t begin = 0, end = 0; begin < values.size(); begin = end) {
    for (++end; end < values.size() && follows(end);) ++end;
    parts.push_back(end - begin > 1 ? values[begin] + ".." + values[end - 1] : values[begin]);
  }
  if (parts.size() > most) {
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(most - 1), parts.end() - 2);
    parts[most - 1] = "...";
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::vector<std::string> extentOf(const Finding& finding, const std::vector<Inputs>& ran) {
  std::vector<std::string> extent;
  for (std::size_t i = 0; i < finding.inputs.size(); ++i) {
    std::vector<Tried> line;
    for (const Inputs& inputs : ran) {
      const auto agrees = [&](std::size_t other) { return other == i || inputs[other] == finding.inputs[other]; };
      if (inputs.size() == finding.inputs.size() && inputs[i].first == finding.inputs[i].first &&
          std::ranges::all_of(std::views::iota(std::size_t{0}, inputs.size()), agrees))
        line.push_back({inputs[i].second, std::ranges::binary_search(finding.failsAt, inputs, isSmaller)});
    }
    const auto first = std::ranges::find(line, true, &Tried::fails);
    if (line.size() < 2 || first == line.end()) continue;
    std::vector<std::string> passes;
    if (first != line.begin()) passes.push_back(std::prev(first)->value);
    if (const auto next = std::ranges::find(first, line.end(), false, &Tried::fails); next != line.end())
      passes.push_back(next->value);
    extent.push_back(fmt::format("at {} = {}{}", finding.inputs[i].first, failuresText(line),
                                 passes.empty() ? "" : "; not at " + listOf(passes, "or")));
  }
  return extent;
}

std::string inputsText(const Report& report) {
  constexpr std::size_t kMostParts = 14;
  constexpr std::size_t kMostFiles = 5;
  if (report.inputs.empty()) return {};
  std::string text = fmt::format("heddle: {} ran; --report lists them all:\n", countOf(report.inputs.size(), "input"));
  for (const auto& [name, first] : report.inputs.front()) {
    std::vector<Inputs> own;
    for (const Inputs& inputs : report.inputs) {
      if (const auto named = std::ranges::find(inputs, name, &Inputs::value_type::first); named != inputs.end())
        addInputs(own, {{*named}});
    }
    std::vector<std::string> values;
    std::ranges::transform(own, std::back_inserter(values), [](const Inputs& one) { return one.front().second; });
    text += printable(fmt::format("  {} = {}\n", name, rangesText(values, kMostParts)));
  }
  if (!report.unreached.empty()) text += "heddle: none of them reached these lines of the device's code:\n";
  for (std::size_t i = 0; i < std::min(kMostFiles, report.unreached.size()); ++i) {
    std::vector<std::string> lines;
    for (const unsigned line : report.unreached[i].lines) lines.push_back(std::to_string(line));
    text += printable(fmt::format("  {}: {}\n", report.unreached[i].file, rangesText(lines, kMostParts)));
  }
  return report.unreached.size() > kMostFiles ? text + "  ...\n" : text;
}

}  // namespace heddle
