#include "fix/patches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <sstream>

#include "base/refusal.h"
#include "base/source.h"

namespace heddle::fix {
namespace {

// Each with its ending.
std::vector<std::string> rawLines(const std::filesystem::path& file) {
  std::istringstream text(readFile(file));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(text.eof() ? line : line + '\n');
  return lines;
}

std::string endingAt(const SourceLine& place) {
  const std::vector<std::string> lines = rawLines(wholePathOf(place));
  return place.line <= lines.size() && lines[place.line - 1].ends_with("\r\n") ? "\r\n" : "\n";
}

std::string guarded(const std::string& text) {
  constexpr const char* kThreads = "blockDim.x * blockDim.y * blockDim.z";
  if (text.find("__syncthreads();") != std::string::npos)
    return fmt::format("if (__syncthreads_count(1) != {}) __trap();\n", kThreads);
  if (text.find("__syncwarp();") == std::string::npos) return text;
  return fmt::format(
      "if (__popc(__ballot_sync(~0U, 1)) != ::min(32U, {} - ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + "
      "threadIdx.x) / 32 * 32)) __trap();\n{}",
      kThreads, text);
}

template <class Insert>
Texts applied(const Patch& patch, Insert insert) {
  std::map<std::string, std::vector<std::string>> files;
  for (const bool replaces : {true, false}) {
    for (const Edit& edit : patch) {
      const auto [entry, isNew] = files.try_emplace(wholePathOf(edit.place));
      if (isNew) entry->second = rawLines(entry->first);
      if (edit.place.line > entry->second.size())
        throw BadInput(fmt::format("cannot patch '{}', whose lines do not end in line feeds", edit.place.file));
      std::string& line = entry->second[edit.place.line - 1];
      if (edit.replaces == replaces) line = replaces ? edit.text : insert(edit) + line;
    }
  }
  Texts texts;
  for (const auto& [file, lines] : files) texts[file] = fmt::format("{}", fmt::join(lines, ""));
  return texts;
}

std::string asLiteral(const std::string& text) {
  std::ostringstream literal;
  literal << std::quoted(text);
  return literal.str();
}

}  // namespace

Edit insertion(SourceLine before, const std::string& statement, const FileStatements& statements) {
  const std::vector<std::string>& lines = linesOf(before);
  // Before a closing brace, it lines up with the statements of that block. A pragma has no indentation to go by.
  const auto closing = statements.closings.find(before.line);
  unsigned like = closing != statements.closings.end() && closing->second != 0 ? closing->second : before.line;
  while (like < lines.size() && codeOf(lines, like).starts_with('#')) ++like;
  const std::string& line = lines.at(like - 1);
  before.column = 0;
  return {before, line.substr(0, line.find_first_not_of(" \t")) + statement + endingAt(before)};
}

Edit replacement(SourceLine place, const std::string& line) {
  place.column = 0;
  return {place, line + endingAt(place), true};
}

Patch inWholeLines(const Patch& patch, bool guards) {
  Patch whole;
  std::map<std::pair<std::string, unsigned>, std::map<unsigned, const Edit*, std::greater<>>> within;
  for (const Edit& edit : patch) {
    edit.place.column != 0 ? void(within[{wholePathOf(edit.place), edit.place.line}][edit.place.column] = &edit)
                           : whole.push_back(edit);
  }
  for (const auto& [where, edits] : within) {
    const SourceLine& place = edits.begin()->second->place;
    std::string line = linesOf(place).at(place.line - 1);
    for (const auto& [column, edit] : edits) {
      std::string text = guards ? guarded(edit->text) : edit->text;
      std::ranges::replace(text, '\n', ' ');
      line.insert(std::min<std::size_t>(column - 1, line.size()), text);
    }
    whole.push_back(replacement(place, line));
  }
  return whole;
}

Texts trialTexts(const Patch& patch, bool guards) {
  return applied(inWholeLines(patch, guards), [&](const Edit& edit) {
    return fmt::format("#line 1 \"{}\"\n{}#line {} {}\n", kPatchFile, guards ? guarded(edit.text) : edit.text,
                       edit.place.line,
                       asLiteral((std::filesystem::path(edit.place.directory) / edit.place.file).string()));
  });
}

std::string unifiedDiff(const Patch& patch) {
  Scratch scratch;
  std::string diff;
  for (const auto& [file, text] : applied(patch, [](const Edit& edit) { return edit.text; })) {
    const std::string changed = scratch.file(".cu");
    const std::string output = scratch.file(".diff");
    std::ofstream(changed, std::ios::binary) << text;
    const std::string name = std::filesystem::proximate(file);
    // The tab ends a name that has spaces.
    const char* end = name.find(' ') != std::string::npos ? "\t" : "";
    if (await(spawn({"sh", "-c", R"(diff -u -a --label "$0" --label "$1" -- "$2" "$3" > "$4")", "a/" + name + end,
                     "b/" + name + end, file, changed, output})) != 1)
      throw BadInput("cannot run diff, which prints the patch");
    diff += readFile(output);
  }
  return diff;
}

}  // namespace heddle::fix
