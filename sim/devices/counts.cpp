#include "devices/counts.h"

#include <algorithm>
#include <filesystem>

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

}  // namespace heddle
