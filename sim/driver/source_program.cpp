#include "driver/source_program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <regex>
#include <set>
#include <sstream>

#include "abi/image.h"
#include "base/cache.h"
#include "base/refusal.h"
#include "base/text.h"
#include "base/words.h"

namespace heddle::driver {
namespace {

namespace fs = std::filesystem;

struct UnknownOption {
  std::string option;
};

// As nvcc's, for a compiler that runs in another directory.
Words flagsFor(const Words& options, bool& isAllDeviceCode) {
  static const auto& parts = *new std::regex(R"(\s*(-[IDU]|--?[\w-]+)[= ]*([^]*))");
  static const auto& ignored = *new std::regex(
      "--?(builtin-.*|minimal|pch.*|(use|create)-pch|instantiate-templates-in-pch|no-source-include|no-cache|device-("
      "int|float)128|version-ident|dQ|Wdeprecated.*|warning-as-error|dopt)");
  static const auto& levels = *new std::regex("-O\\d");
  static const auto& standards = *new std::regex(R"(c\+\+(03|11|14|17|20))");
  static const auto& architectures = *new std::regex(R"((sm|compute)_([5-9]|1[0-2])\d[af]?)");
  Words flags;
  for (auto option = options.begin(); option != options.end(); ++option) {
    std::smatch match;
    if (!std::regex_match(*option, match, parts)) flags.push_back(*option);
    if (match.empty() || std::regex_match(match.str(1), ignored)) continue;
    const std::string flag = match[1];
    std::string value = match[2];
    const bool isPath = flag == "-I" || flag == "--include-path";
    if (isPath && value.empty() && option + 1 != options.end()) value = *++option;
    if (isPath) value = fs::absolute(value.empty() ? "." : value);
    if (flag == "-D" || flag == "--define-macro") value = std::regex_replace(value, std::regex(","), "\\,");
    if (std::regex_match(flag, levels) || (flag.ends_with("-std") && !std::regex_match(value, standards)) ||
        ((flag == "-arch" || flag == "--gpu-architecture") && !std::regex_match(value, architectures)))
      throw UnknownOption{*option};
    // heddle's own headers need C++14.
    if (flag.ends_with("-std") && value < "c++14") value = "c++14";
    if (flag == "-default-device" || flag == "--device-as-default-execution-space") {
      isAllDeviceCode = true;
    } else {
      flags.push_back(value.empty() ? flag : flag + "=" + value);
    }
  }
  return flags;
}

// The prerequisites of a rule for make.
Words prerequisitesIn(const std::string& rule, const fs::path& directory) {
  Words paths;
  for (const std::string& word :
       splitWords(std::regex_replace(rule.substr(rule.find(':') + 1), std::regex(R"(\\\n|(['"]))"), "\\$1"))) {
    if (word.find_first_not_of(" \n") != std::string::npos) paths.push_back(directory / word);
  }
  return paths;
}

// Wherever a header that one of these files names could come to be found, ahead of where it is now.
Words withRivals(const Words& files, const Words& folders) {
  static const auto& named = *new std::regex(R"(include\w*[ \t(]*[<"]([^>"\n]+)[>"])");
  std::set<std::string> all(files.begin(), files.end());
  for (const fs::path file : files) {
    if (file.stem() == "<program>") all.erase(file);
    const auto folder =
        std::ranges::find_if(folders, [&](const std::string& one) { return file.string().starts_with(one); });
    if (folder == folders.end()) continue;
    std::set<std::string> names{file.lexically_relative(*folder)};
    for (const std::string& line : readLines(file).value_or(Words())) {
      if (std::smatch match; line.find("include") != std::string::npos && std::regex_search(line, match, named))
        names.insert(match[1]);
    }
    for (const std::string& name : names) {
      for (const std::string& place : folders + Words{file.parent_path()}) all.insert(fs::path(place) / name);
    }
  }
  return {all.begin(), all.end()};
}

// NVRTC has no library, so a program may declare any of its names. These are those at which it has met heddle's.
std::set<std::string> clashesIn(const std::string& log, const Words& folders, const fs::path& directory) {
  static const auto& diagnostic = *new std::regex(R"((.*):(\d+):(\d+): (error|note): (.*))");
  static const auto& word = *new std::regex(R"(\w+)");
  std::set<std::string> names;
  std::string name;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (line.size() > 2000 || !std::regex_match(line, match, diagnostic)) continue;
    const std::string file = directory / match.str(1);
    const bool isOwn =
        std::ranges::any_of(folders, [&](const std::string& folder) { return file.starts_with(folder); });
    if (match[4] == "note") {
      if (!isOwn && !name.empty() && match.str(5).starts_with("previous ")) names.insert(name);
      continue;
    }
    // The line is quoted, above a caret.
    std::string quoted;
    std::string marks;
    std::getline(std::getline(lines, quoted), marks);
    const std::string rest = quoted.substr(std::min(marks.find('^'), quoted.size()));
    name = isOwn && std::regex_search(rest, match, word, std::regex_constants::match_continuous) ? match.str() : "";
  }
  return names;
}

// Makes heddle's headers declare a name under another. <cstdlib> takes back the macros of its functions, and then needs
// each to exist.
std::string hiding(const std::string& name) {
  static const auto& needed = *new std::regex(
      "abort|abs|at(exit|of|oi|ol)|bsearch|[cm]alloc|exit|free|getenv|l?div|labs|qsort|realloc|s?rand|strto(d|u?l)|"
      "system");
  return fmt::format("{0}#define {1} __heddle_hidden_{1}\n",
                     std::regex_match(name, needed) ? "void " + name + "(struct __heddle_hidden*);\n" : "", name);
}

}  // namespace

SourceProgram::Outcome SourceProgram::compile(const Words& options) const try {
  bool isAllDeviceCode = false;
  Words flags = flagsFor(options, isAllDeviceCode);
  // Findings cite a file that has this very text, and otherwise a copy.
  const bool isInPlace = fs::is_regular_file(name) && access(name.c_str(), R_OK) == 0 && readFile(name) == source;
  std::string texts = source;
  for (const auto& [header, text] : headers) texts += fmt::format("\n{} {} {}", text.size(), header, text);
  if (isInPlace || std::regex_search(texts, std::regex(R"(include[ \t]*")")))
    flags += {"-I=" + fs::absolute(name).parent_path().string(), "-I=" + fs::current_path().string()};

  const bool usesUtility = std::regex_search(texts, std::regex(R"(\bstd::(move|forward)\b)"));
  const std::string own = isInPlace ? name : fs::path(name).relative_path().filename().string();
  std::string wrapper = fmt::format("#include \"{}\"\n", own);
  for (std::size_t i = 0; i < expressions.size(); ++i)
    wrapper += fmt::format("__device__ auto* {}{} = {};\n", kNameVariable, i, expressions[i]);
  const CacheEntry entry(
      fmt::format("{}\n{} {} {} {}", fmt::join(flags, "\n"), isAllDeviceCode, wrapper, source.size(), texts));

  // A header's name may lead upwards.
  const fs::path copies = entry.folder() / "a/b/c/sources";
  Outcome outcome;
  const fs::path image = entry.obtain([&](const std::string& made) -> std::optional<Words> {
    for (const auto& [header, text] : headers) {
      const fs::path path = (copies / header).lexically_normal();
      if (!path.string().starts_with((entry.folder() / "a/").string()))
        throw BadInput(
            fmt::format("cannot give NVRTC a header with the name '{}', which leads out of its folder", header));
      replaceFile(path, text);
    }
    if (!isInPlace) replaceFile(copies / own, source);
    const fs::path directory = isInPlace ? fs::current_path() : copies;
    Words folders{copies, directory};
    for (const std::string& flag : flags) {
      if (flag.starts_with("-I=") || flag.starts_with("--include-path="))
        folders.push_back(flag.substr(flag.find('=') + 1));
    }
    std::set<std::string> hidden;
    for (std::size_t known = SIZE_MAX; !fs::exists(made) && std::exchange(known, hidden.size()) != hidden.size();) {
      Words command{installation() / "bin/heddle",
                    "cc",
                    "-ptx",
                    entry.folder() / "<program>.cu",
                    "-o",
                    made,
                    "-MD",
                    "-MT",
                    "module",
                    "-MF",
                    made + ".d",
                    "--nvrtc-sources",
                    isInPlace ? copies.string() : "."};
      std::string head = usesUtility ? "#include <utility>\n" : "";
      std::string renames;
      for (const std::string& one : hidden) {
        renames += hiding(one);
        head += fmt::format("#undef {}\n", one);
      }
      replaceFile(entry.folder() / "<program>.h", renames);
      command.push_back(fmt::format("-D__HEDDLE_FIRST=\"{}\"", (entry.folder() / "<program>.h").string()));
      for (const std::string& folder : folders) command += {"--nvrtc-folder", folder};
      if (isAllDeviceCode) command.emplace_back("--nvrtc-all-device");
      replaceFile(entry.folder() / "<program>.cu", head + wrapper);
      runAside(command + flags, made + ".log", directory);
      outcome.log = readFile(made + ".log");
      hidden.merge(clashesIn(outcome.log, folders, directory));
    }
    const std::string rule = fs::exists(made) ? readFile(made + ".d") : "";
    for (const char* suffix : {".log", ".d"}) fs::remove(made + suffix);
    return fs::exists(made) ? std::optional(withRivals(prerequisitesIn(rule, directory), folders)) : std::nullopt;
  });
  if (!image.empty()) outcome.image = readFile(image);
  return outcome;
} catch (const UnknownOption& unknown) {
  return {.log = fmt::format("heddle: NVRTC has no option '{}'\n", unknown.option)};
}

}  // namespace heddle::driver
