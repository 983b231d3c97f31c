#include "driver/source_program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <regex>

#include "abi/image.h"
#include "base/cache.h"
#include "base/refusal.h"
#include "base/words.h"

namespace heddle::driver {
namespace {

namespace fs = std::filesystem;

// As nvcc's, for a compiler that runs in another directory.
Words flagsFor(const Words& options, bool& isAllDeviceCode) {
  static const auto& parts = *new std::regex(R"(\s*(-[IDU]|--?[\w-]+)[= ]*([^]*))");
  static const auto& ignored = *new std::regex(
      "--?(builtin-.*|minimal|pch.*|(use|create)-pch|instantiate-templates-in-pch|no-source-include|no-cache|device-("
      "int|float)128|version-ident|dQ|Wdeprecated.*|warning-as-error|dopt)");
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

}  // namespace

SourceProgram::Outcome SourceProgram::compile(const Words& options) const {
  bool isAllDeviceCode = false;
  Words flags = flagsFor(options, isAllDeviceCode);
  // Findings cite a file that has this very text, and otherwise a copy.
  const bool isInPlace = fs::is_regular_file(name) && access(name.c_str(), R_OK) == 0 && readFile(name) == source;
  std::string texts = source;
  for (const auto& [header, text] : headers) texts += fmt::format("\n{} {} {}", text.size(), header, text);
  if (isInPlace || std::regex_search(texts, std::regex(R"(include[ \t]*")")))
    flags += {"-I=" + fs::absolute(name).parent_path().string(), "-I=" + fs::current_path().string()};

  std::string wrapper = isAllDeviceCode ? "#pragma clang force_cuda_host_device begin\n" : "";
  const std::string own = isInPlace ? name : fs::path(name).relative_path().filename().string();
  wrapper += fmt::format("#include \"{}\"\n", own);
  for (std::size_t i = 0; i < expressions.size(); ++i)
    wrapper += fmt::format("__device__ auto* {}{} = {};\n", kNameVariable, i, expressions[i]);
  const CacheEntry entry(fmt::format("{}\n{} {} {}", fmt::join(flags, "\n"), wrapper, source.size(), texts));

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
    replaceFile(entry.folder() / "<program>.cu", wrapper);
    const fs::path directory = isInPlace ? fs::current_path() : copies;
    runAside(Words{installation() / "bin/heddle", "cc", "-ptx", entry.folder() / "<program>.cu", "-o", made, "-MMD",
                   "-MT", "module", "-MF", made + ".d", "--nvrtc-sources", isInPlace ? copies.string() : "."} +
                 flags,
             made + ".log", directory);
    outcome.log = readFile(made + ".log");
    const std::string rule = fs::exists(made) ? readFile(made + ".d") : "";
    for (const char* suffix : {".log", ".d"}) fs::remove(made + suffix);
    return fs::exists(made) ? std::optional(prerequisitesIn(rule, directory)) : std::nullopt;
  });
  if (!image.empty()) outcome.image = readFile(image);
  return outcome;
}

}  // namespace heddle::driver
