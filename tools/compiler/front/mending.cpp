#include <fmt/format.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "front/compile.h"
#include "front/remedies.h"

namespace heddle {
namespace {

struct SourcePlace {
  std::string file;
  unsigned line;
  unsigned column;
};

// An error or a note. Its places are its own, and then those in the macros that it came from.
struct Diagnostic {
  std::string text;
  std::vector<SourcePlace> places;
};

// Each error, followed by its notes.
std::vector<std::vector<Diagnostic>> errorsOf(const std::string& messages) {
  static const std::regex diagnostic(R"((.*):(\d+):(\d+): (error|note): )");
  std::vector<std::vector<Diagnostic>> errors;
  std::istringstream lines(messages);
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    line.resize(std::min<std::size_t>(line.size(), 2000));
    if (!std::regex_search(line, match, diagnostic, std::regex_constants::match_continuous)) continue;
    if (match[4] == "error") errors.emplace_back();
    if (errors.empty()) continue;
    std::vector<Diagnostic>& error = errors.back();
    const std::string text = match.suffix();
    if (error.empty() || !text.starts_with("expanded from ")) error.push_back({text, {}});
    if (std::filesystem::is_regular_file(match.str(1)))
      error.back().places.push_back({match[1], unsigned(std::stoi(match[2])), unsigned(std::stoi(match[3]))});
  }
  return errors;
}

std::vector<SourcePlace> placesFor(const Respelling& remedy, const std::vector<Diagnostic>& error,
                                   const Diagnostic& complainer) {
  if (remedy.place == Respelling::File || remedy.place == Respelling::Error) return error.front().places;
  const Diagnostic& about = remedy.place == Respelling::Name         ? error.front()
                            : remedy.place == Respelling::Complainer ? complainer
                                                                     : error[error.size() > 1 ? 1 : 0];
  return about.places.empty() ? about.places : std::vector{about.places.back()};
}

struct Edit {
  unsigned line;  // 0 for the whole file
  unsigned column;
  const Respelling* remedy;

  // The end of a file comes first, so that no edit moves the place of another.
  bool operator<(const Edit& other) const {
    return std::tie(line, column, remedy) > std::tie(other.line, other.column, other.remedy);
  }
};

std::string edited(std::string text, const std::set<Edit>& edits) {
  for (const auto& [line, column, remedy] : edits) {
    std::size_t at = 0;
    for (unsigned i = 1; i < line; ++i) at = text.find('\n', at) + 1;
    remedy->apply(text, std::min(at + column - 1, text.size()));
  }
  return text;
}

}  // namespace

bool MendedSources::mend(const std::string& messages) {
  bool mended = false;
  std::map<std::string, std::set<Edit>> edits;  // by file
  for (const std::vector<Diagnostic>& error : errorsOf(messages)) {
    for (const Diagnostic& complainer : error) {
      for (const Respelling& remedy : remedies()) {
        if (complainer.text.find(remedy.complaint) == std::string::npos) continue;
        if (remedy.place == Respelling::Flag) {
          std::string flag;
          remedy.apply(flag, 0);
          mended |= flags_.insert(flag).second;
          continue;
        }
        for (const auto& [file, line, column] : placesFor(remedy, error, complainer))
          edits[file].insert(remedy.place == Respelling::File ? Edit{0, 1, &remedy} : Edit{line, column, &remedy});
      }
    }
  }
  for (const auto& [file, own] : edits) {
    const std::string before = texts_.contains(file) ? texts_[file] : readFile(file);
    if (std::string text = edited(before, own); text != before) texts_[file] = std::move(text), mended = true;
  }
  return mended;
}

Words MendedSources::flags(Scratch& scratch) const {
  Words flags(flags_.begin(), flags_.end());
  for (const auto& [file, text] : texts_) {
    const std::string copy = scratch.file(".cu");
    std::ofstream(copy, std::ios::binary) << text;
    flags += {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)};
  }
  return flags;
}

}  // namespace heddle
