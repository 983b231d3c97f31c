#include "fix/patches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <sstream>

#include "base/refusal.h"
#include "base/source.h"
#include "base/statements.h"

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
std::map<std::string, std::string> applied(const Patch& patch, Insert insert) {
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
  std::map<std::string, std::string> texts;
  for (const auto& [file, lines] : files) texts[file] = fmt::format("{}", fmt::join(lines, ""));
  return texts;
}

std::string asLiteral(const std::string& text) {
  std::ostringstream literal;
  literal << std::quoted(text);
  return literal.str();
}

}  // namespace

Edit insertion(const SourceLine& before, const std::string& statement) {
  const std::vector<std::string>& lines = linesOf(before);
  const auto indentOf = [&](unsigned line) {
    return lines[line - 1].substr(0, lines[line - 1].find_first_not_of(" \t"));
  };
  unsigned next = before.line;
  while (next < lines.size() && (codeOf(lines, next).empty() || codeOf(lines, next).starts_with('#'))) ++next;
  std::string indent = indentOf(next);
  // Before a closing brace, it lines up with the statements of that block.
  for (unsigned line = before.line - 1; closesBlock(lines, before.line) && line != 0; --line) {
    if (codeOf(lines, line).empty() || codeOf(lines, line).starts_with('#')) continue;
    if (indentOf(line).size() <= indentOf(before.line).size()) break;
    indent = indentOf(line);
  }
  return {before, indent + statement + endingAt(before)};
}

Edit replacement(const SourceLine& place, const std::string& line) { return {place, line + endingAt(place), true}; }

std::map<std::string, std::string> trialTexts(const Patch& patch, bool guards) {
  return applied(patch, [&](const Edit& edit) {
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
