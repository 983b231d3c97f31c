#include "base/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "base/descriptors.h"
#include "base/fingerprint.h"
#include "base/programs.h"
#include "base/refusal.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

std::string digestOf(std::string_view bytes) {
  const auto [low, high] = Fingerprint().add(bytes.data(), bytes.size()).words;
  return fmt::format("{:016x}{:016x}", high, low);
}

// A user who has no cache that can be written gets one among the temporary files.
fs::path cacheFolder() {
  const char* named = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  std::error_code ignored;
  if (named != nullptr || home != nullptr) {
    fs::path folder =
        fs::absolute((named != nullptr ? fs::path(named) : fs::path(home) / ".cache") / "heddle", ignored);
    fs::create_directories(folder, ignored);
    if (access(folder.c_str(), W_OK) == 0) return folder;
  }
  fs::path folder = fs::temp_directory_path(ignored) / fmt::format("heddle-cache-{}", geteuid());
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || status.st_uid != geteuid() || (status.st_mode & 077) != 0)
    throw BadInput("there is no folder to compile in; set XDG_CACHE_HOME to one that can be written");
  return folder;
}

fs::path sealOf(const fs::path& product) { return product.string() + ".digest"; }

// A cache that was copied, as between CI runs, may have been cut short.
bool isWhole(const fs::path& product) {
  return access(product.c_str(), R_OK) == 0 && access(sealOf(product).c_str(), R_OK) == 0 &&
         readFile(sealOf(product)) == digestOf(readFile(product));
}

// It is let go when the process ends, however that comes.
class Lock {
 public:
  explicit Lock(const fs::path& folder)
      : file_(checked(open(folder.c_str(), O_RDONLY | O_CLOEXEC), "open heddle's cache")) {
    while (flock(file_, LOCK_EX) != 0 && errno == EINTR) {
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { close(file_); }

 private:
  int file_;
};

}  // namespace

void replaceFile(const fs::path& path, std::string_view contents) {
  const std::string temporary = fmt::format("{}.{}.new", path.string(), getpid());
  std::error_code problem;
  fs::create_directories(path.parent_path(), problem);
  if (!(std::ofstream(temporary, std::ios::binary) << contents << std::flush) ||
      std::rename(temporary.c_str(), path.c_str()) != 0)
    throw BadInput(fmt::format("cannot write '{}': {}", path.string(), std::strerror(errno)));
}

CacheEntry::CacheEntry(std::string_view request) {
  // Of the programs that compile. Headers are among each product's own inputs.
  static const auto& stamp = *new std::string(readFile(privateFile("digest")));
  folder_ = cacheFolder() / digestOf(stamp + digestOf(request));
  if (mkdir(folder_.c_str(), 0777) != 0 && errno != EEXIST) checked(-1, "add to heddle's cache");
}

fs::path CacheEntry::productFor(const std::string& inputs) const {
  std::string digests;
  std::istringstream paths(inputs);
  std::error_code ignored;
  for (std::string path; std::getline(paths, path);)
    digests +=
        fs::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0 ? digestOf(readFile(path)) : "none";
  return folder_ / digestOf(digests);
}

fs::path CacheEntry::obtain(const Maker& make) const {
  const fs::path list = folder_ / "inputs";
  const auto find = [&] {
    const fs::path product = access(list.c_str(), R_OK) == 0 ? productFor(readFile(list)) : fs::path();
    return isWhole(product) ? product : fs::path();
  };
  if (fs::path kept = find(); !kept.empty()) return kept;
  const Lock lock(folder_);
  if (fs::path kept = find(); !kept.empty()) return kept;
  // The compiler of a process that was killed may still be writing its own.
  const fs::path made = folder_ / fmt::format("{}.new", getpid());
  const std::optional<std::vector<std::string>> inputs = make(made);
  if (!inputs) return {};
  const std::string listed = fmt::format("{}", fmt::join(*inputs, "\n"));
  fs::path product = productFor(listed);
  replaceFile(sealOf(product), digestOf(readFile(made)));
  checked(std::rename(made.c_str(), product.c_str()), "add to heddle's cache");
  replaceFile(list, listed);
  return product;
}

}  // namespace heddle
