#include "process/progress.h"

#include <fmt/format.h>

#include <cmath>

#include "base/names.h"
#include "base/text.h"

namespace heddle {
namespace {

std::string duration(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::max(1.0, std::round(seconds)));
  if (whole < 120) return fmt::format("{} s", whole);
  return whole < 7200 ? fmt::format("{} min", whole / 60) : fmt::format("{} h", whole / 3600);
}

}  // namespace

std::string whereItIs(const Gauge& gauge) {
  constexpr std::size_t kLongestName = 40;
  const std::uint64_t blocks = gauge.blocks;
  if (blocks == 0) return "";
  const std::string name = functionName(gauge.kernel.data());
  std::string shown = name.substr(0, name.find('<'));
  while (shown.size() > kLongestName && shown.find("::") != std::string::npos) shown.erase(0, shown.find("::") + 2);
  return fmt::format("{:.{}}: {} of {} blocks", shown, kLongestName, gauge.done.load(), blocks);
}

std::string ProgressLine::at(double seconds) {
  constexpr double kBetweenLogs = 30;
  const std::uint64_t done = gauge_.done;
  if (const std::uint64_t launches = gauge_.launches; launches != launch_.count || done < doneAtFirst_) {
    launch_ = {launches, seconds};
    doneAtFirst_ = done;
  }
  if (const std::uint64_t rests = gauge_.rests; rests != rest_.count) rest_ = {rests, seconds};
  const std::string where = printable(whereItIs(gauge_));
  // While the host goes on often, its own output would run into a line that changes.
  const bool isLive = columns_ != 0 && seconds - rest_.since >= 1;
  if (where.empty() || (!isLive && seconds < nextLog_)) return "";
  std::string line = fmt::format("heddle: {}, launch {}, {}", duration(seconds), launch_.count, where);
  if (const std::uint64_t blocks = gauge_.blocks; done > doneAtFirst_ && blocks > done) {
    const double each = (seconds - launch_.since) / static_cast<double>(done - doneAtFirst_);
    line += fmt::format(", about {} left", duration(each * static_cast<double>(blocks - done)));
  }
  nextLog_ = seconds + kBetweenLogs;
  if (!isLive) return line + "\n";
  gauge_.isOnScreen = true;
  return std::string(kClearLine) + validUtf8(line.substr(0, columns_ - 1)) + "\r";
}

}  // namespace heddle
