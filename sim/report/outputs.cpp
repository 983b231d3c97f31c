#include "report/outputs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/findings.h"
#include "base/refusal.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannotWrite(const std::string& path, std::string_view why) {
  throw BadInput(fmt::format("cannot write the report '{}': {}", path, why));
}

bool isSourceOrProgram(const fs::path& path) {
  constexpr std::array kSources{".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inl"};
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == "\177ELF" || std::ranges::count(kSources, path.extension()) != 0;
}

// Not a device, a pipe, or another name for one of the process's own streams.
bool isOrdinaryFile(const std::string& path) {
  std::error_code ignored;
  return !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/") && !path.starts_with("/proc/") &&
         !fs::is_other(path, ignored);
}

}  // namespace

ReportFiles::ReportFiles(Outputs outputs, const std::vector<std::string>& inputs) : paths_(std::move(outputs)) {
  std::vector<fs::path> taken;
  for (std::string* path : {&paths_.json, &paths_.html, &paths_.sarif, &paths_.junit, &paths_.lcov}) {
    if (path->empty()) continue;
    const fs::path whole = fs::absolute(*path);
    std::error_code ignored;
    if (is_directory(whole, ignored)) cannotWrite(*path, std::strerror(EISDIR));
    if (access((exists(whole, ignored) ? whole : whole.parent_path()).c_str(), W_OK) != 0)
      cannotWrite(*path, std::strerror(errno));
    if (isOrdinaryFile(whole)) {
      const auto isIt = [&](const std::string& input) { return fs::equivalent(input, whole, ignored); };
      if (exists(whole, ignored) && (isSourceOrProgram(whole) || std::ranges::any_of(inputs, isIt)))
        cannotWrite(*path, "it would replace a source, a program or an input");
      const fs::path real = fs::weakly_canonical(whole, ignored);
      if (std::ranges::count(taken, real) != 0) cannotWrite(*path, "it is named for two formats");
      taken.push_back(real);
    }
    *path = whole.string();
  }
}

void ReportFiles::write(const Report& report, const Presentation& presentation, bool onlyRegular) const {
  Presentation plain = presentation;
  plain.colour = false;
  const auto put = [&](const std::string& path, auto format) {
    if (path.empty() || (onlyRegular && !isOrdinaryFile(path))) return;
    const std::string text = format(report, plain);
    std::ofstream file(path, std::ios::binary);
    file << text << std::flush;
    if (!file) cannotWrite(path, std::strerror(errno));
  };
  put(paths_.json, [](const Report& own, const Presentation&) { return toJson(own); });
  put(paths_.html, toHtml);
  put(paths_.sarif, toSarif);
  put(paths_.junit, toJunit);
  put(paths_.lcov, toLcov);
}

void ReportFiles::writeRefusal(const std::string& reason) const {
  write({.coverage = Coverage::CutShort, .refusal = reason}, {}, true);
}

int ReportFiles::deliverRefusal(const std::string& reason) const {
  printRefusal(reason);
  return deliver({.coverage = Coverage::CutShort, .refusal = reason}, {}, "");
}

int ReportFiles::deliver(const Report& report, const Presentation& presentation, std::string_view text) const {
  printToStderr(text);
  try {
    write(report, presentation, false);
  } catch (const BadInput& error) {
    printRefusal(error.what());
    return kExitRefused;
  }
  return !report.refusal.empty() ? kExitRefused : fails(report, presentation.strict) ? kExitFindings : 0;
}

}  // namespace heddle
