#include "devices/counts.h"

#include <algorithm>
#include <filesystem>

#include "base/digest.h"

namespace heddle {

std::map<std::string, FileCounts> takeCounts(const std::vector<const Outline*>& outlines) {
  std::map<std::string, FileCounts> all;
  for (const Outline* outline : outlines) {
    std::map<std::uint32_t, FileCounts*> files;
    std::map<std::uint32_t, std::uint64_t> busiest;  // by copy
    for (const Counted& row : outline->counted.all()) {
      FileCounts*& file = files[row.file];
      const SourceFile& source = outline->files[row.file];
      if (file == nullptr) file = &all[(std::filesystem::path(source.directory) / source.name).lexically_normal()];
      const std::uint64_t count = row.counter != Counted::kNever ? outline->counters[row.counter] : 0;
      if (row.column != 0) {
        file->branches[{row.line, row.column, row.way}] += count;
      } else {
        std::uint64_t& most = busiest[row.copy];
        file->lines[row.line] += std::max(most, count) - most;
        most = std::max(most, count);
      }
    }
    std::fill_n(outline->counters, outline->counterCount, 0);
  }
  return all;
}

void takeReadings(const std::vector<const Outline*>& outlines, Readings& readings) {
  for (const Outline* outline : outlines) {
    for (std::size_t i = 0; i < outline->probes.count; ++i) {
      const Probe& probe = outline->probes.first[i];
      if (probe.kind != ProbeKind::Offset) readings.add(probe.id, {probe.kind, std::exchange(outline->peaks[i], {})});
    }
  }
}

void probeShape(const LaunchSpec& spec, Readings& readings) {
  constexpr std::int64_t kMostThreads = 1024;
  constexpr std::int64_t kMostInYOrZ = 65535;
  constexpr std::int64_t kUsualShared = 48 << 10;
  std::uint64_t id = mixText(2, spec.kernel->symbol);
  const auto compare = [&](std::uint64_t value, std::int64_t with) {
    readings.note(++id, ProbeKind::Difference, static_cast<std::int64_t>(value), with);
  };
  readings.note(id, ProbeKind::Division, static_cast<std::int64_t>(volume(spec.block)), kWarpSize);
  compare(volume(spec.block), kMostThreads);
  compare(spec.dynamicSharedSize, kUsualShared);
  for (unsigned axis = 0; axis < 3; ++axis) {
    compare(spec.grid[axis], 1);
    if (axis != 0) compare(spec.grid[axis], kMostInYOrZ);
  }
}

}  // namespace heddle
