#include "base/statements.h"

#include <algorithm>
#include <sstream>

#include "base/source.h"

namespace heddle {
namespace {

void addStatement(FileStatements& file, const FileStatements::Statement& own) {
  file.byLine.resize(std::max<std::size_t>(file.byLine.size(), own.last + 1));
  for (unsigned line = own.first; line <= own.last; ++line) {
    if (own.first > file.byLine[line].first) file.byLine[line] = own;
  }
}

std::string restOf(std::istream& row) {
  std::string path;
  std::getline(row.ignore(), path);
  return wholePathOf({path});
}

}  // namespace

void Statements::add(const std::string& listed) {
  std::istringstream rows(listed);
  FileStatements* file = nullptr;
  for (char kind = 0; rows >> kind;) {
    if (kind == 'F') file = &files_[restOf(rows)];
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    if (kind == 'F' || file == nullptr || !(rows >> a >> b)) continue;
    if (kind == 'S' && rows >> c) addStatement(*file, {a, b, c});
    if (kind == 'C') file->closings[a] = b;
    if (kind == 'J') file->jumps.emplace(a, b);
    if (kind != 'M' || !(rows >> c)) continue;
    const SourceLine place{.file = restOf(rows), .line = b, .column = c};
    const auto isSame = [&](const SourceLine& other) {
      return other.file == place.file && other.line == b && other.column == c;
    };
    if (std::ranges::none_of(file->inMacros[a], isSame)) file->inMacros[a].push_back(place);
  }
}

const FileStatements& Statements::of(const SourceLine& place) const {
  static const FileStatements kNone;
  const std::filesystem::path path = wholePathOf(place);
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  // The sources of a module are kept in another folder than they were compiled in.
  const auto isNamesake = [&](const auto& entry) {
    return std::filesystem::path(entry.first).filename() == path.filename();
  };
  return std::ranges::count_if(files_, isNamesake) == 1 ? std::ranges::find_if(files_, isNamesake)->second : kNone;
}

}  // namespace heddle
