#include "wide/code_cache.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <unistd.h>

#include <fstream>

#include "base/digest.h"
#include "base/programs.h"
#include "wide/routines.h"

namespace heddle::wide {
namespace {

namespace fs = std::filesystem;

fs::path ownFiles() {
  Dl_info library{};
  dladdr(&kWideEntry, &library);
  return fs::canonical(library.dli_fname).parent_path() / "heddle";
}

// Empty if the user has none that can be written.
fs::path cacheFolder() {
  const char* named = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (named == nullptr && home == nullptr) return {};
  const fs::path folder = (named != nullptr ? fs::path(named) : fs::path(home) / ".cache") / "heddle";
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return access(folder.c_str(), W_OK) == 0 ? folder : fs::path();
}

// As against `spawn`, it does not fork, which the program would notice.
void runQuietly(const Words& command) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t process = 0;
  if (posix_spawn(&process, command.front().c_str(), &files, nullptr, pointersTo(command).data(), environ) == 0)
    await(process);
  posix_spawn_file_actions_destroy(&files);
}

Code loadCode(const fs::path& file) {
  // An empty file records that there is no wide form.
  if (fs::file_size(file) == 0) return {};
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {.trouble = dlerror()};
  return {reinterpret_cast<WideEntry*>(dlsym(library, kWideEntry))};
}

}  // namespace

Code codeFor(const WideSource& source, const Dim& block) try {
  const fs::path files = ownFiles();
  const fs::path compiler = files / "heddle-lower";
  const std::string shape = fmt::format("{}", fmt::join(block, ","));
  const std::string key = fmt::format("{} {} {} {}", shape, processor(), fs::file_size(compiler),
                                      fs::last_write_time(compiler).time_since_epoch().count());
  const fs::path cache = cacheFolder();
  const std::string name = fmt::format("{:016x}{:016x}.so", source.digest, mixText(0, key));
  if (!cache.empty() && fs::exists(cache / name)) {
    if (Code kept = loadCode(cache / name); kept.trouble.empty()) return kept;
  }

  std::string folder = (cache.empty() ? fs::temp_directory_path() : cache) / "heddle-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return {.trouble = "there is no folder to compile in"};
  const fs::path bitcode = fs::path(folder) / "kernel.bc";
  const fs::path made = fs::path(folder) / name;
  std::ofstream(bitcode, std::ios::binary).write(source.bitcode, source.size);
  runQuietly({compiler, bitcode, "-o", made, "-heddle-library=" + files.string(), "-heddle-widen=" + shape,
              fmt::format("-heddle-processor={}", processor())});
  const Code code = fs::exists(made) ? loadCode(made) : Code{.trouble = "heddle-lower failed"};
  if (!cache.empty() && code.trouble.empty()) fs::rename(made, cache / name);
  fs::remove_all(folder);
  return code;
} catch (const fs::filesystem_error& error) {
  return {.trouble = error.what()};
}

}  // namespace heddle::wide
