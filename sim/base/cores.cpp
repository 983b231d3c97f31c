#include "base/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace heddle {
namespace {

// The least quota of the process's control group and of those above it, in cores.
long quotaOfCores() {
  namespace fs = std::filesystem;
  long least = CPU_SETSIZE;
  const auto limit = [&](std::istream& quotas, std::istream& periods) {
    long quota = 0;
    long period = 0;
    if (quotas >> quota && periods >> period && quota > 0 && period > 0) least = std::min(least, quota / period);
  };
  std::ifstream quotas("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream periods("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  limit(quotas, periods);
  std::ifstream groups("/proc/self/cgroup");
  std::string own;
  while (std::getline(groups, own) && !own.starts_with("0::")) continue;
  for (fs::path group = own.starts_with("0::") ? own.substr(3) : "/";; group = group.parent_path()) {
    std::ifstream both("/sys/fs/cgroup" / group.relative_path() / "cpu.max");
    limit(both, both);
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

unsigned allowedCores() {
  cpu_set_t mask;
  const long inMask = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 1;
  return std::max(1L, inMask > 1 ? std::min(inMask, quotaOfCores()) : 1);
}

unsigned idleCores() {
  double load = 0;
  long running = 1;
  std::ifstream("/proc/loadavg") >> load >> load >> load >> running;
  return std::max(1L, sysconf(_SC_NPROCESSORS_ONLN) - running + 1);
}

}  // namespace heddle
