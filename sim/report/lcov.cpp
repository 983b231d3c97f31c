// Coverage as a tracefile of lcov's. A branch's block is its column.
#include <fmt/format.h>

#include <algorithm>

#include "report/formats.h"

namespace heddle {
namespace {

std::string recordOf(const std::string& file, const FileCounts& counts) {
  std::string text = fmt::format("TN:\nSF:{}\n", printable(file));
  std::size_t taken = 0;
  for (const auto& [way, count] : counts.branches) {
    const auto [line, column, number] = way;
    const bool wasReached =
        std::any_of(counts.branches.lower_bound({line, column, 0}), counts.branches.lower_bound({line, column + 1, 0}),
                    [](const auto& other) { return other.second != 0; });
    text += fmt::format("BRDA:{},{},{},{}\n", line, column, number, wasReached ? std::to_string(count) : "-");
    taken += count != 0 ? 1 : 0;
  }
  text += fmt::format("BRF:{}\nBRH:{}\n", counts.branches.size(), taken);
  for (const auto& [line, count] : counts.lines) text += fmt::format("DA:{},{}\n", line, count);
  return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", counts.lines.size(),
                            std::ranges::count_if(counts.lines, [](const auto& line) { return line.second != 0; }));
}

}  // namespace

std::string toLcov(const Report& report, const Presentation& /*presentation*/) {
  std::string text;
  for (const auto& [file, counts] : report.counts) text += recordOf(file, counts);
  return text;
}

}  // namespace heddle
