#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "report/formats.h"
#include "report/refusal.h"

namespace heddle {
namespace {

[[noreturn]] void cannotWrite(const std::string& path, int error) {
  throw BadInput(fmt::format("cannot write the report '{}': {}", path, std::strerror(error)));
}

void writeFile(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text << std::flush;
  if (!file) cannotWrite(path, errno);
}

}  // namespace

void prepareOutputs(Outputs& outputs) {
  for (std::string* path : {&outputs.json, &outputs.html, &outputs.sarif, &outputs.junit}) {
    if (path->empty()) continue;
    const std::filesystem::path whole = std::filesystem::absolute(*path);
    std::error_code ignored;
    if (is_directory(whole, ignored)) cannotWrite(*path, EISDIR);
    if (access((exists(whole, ignored) ? whole : whole.parent_path()).c_str(), W_OK) != 0) cannotWrite(*path, errno);
    *path = whole.string();
  }
}

void writeOutputs(const Report& report, const Outputs& outputs, const Presentation& presentation) {
  Presentation plain = presentation;
  plain.colour = false;
  if (!outputs.json.empty()) writeFile(outputs.json, toJson(report));
  if (!outputs.html.empty()) writeFile(outputs.html, toHtml(report, plain));
  if (!outputs.sarif.empty()) writeFile(outputs.sarif, toSarif(report, plain));
  if (!outputs.junit.empty()) writeFile(outputs.junit, toJunit(report, plain));
}

bool stderrWantsColour() { return isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr; }

void printToStderr(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::fflush(stderr);
}

}  // namespace heddle
