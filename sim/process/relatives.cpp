#include "process/relatives.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/text.h"

namespace heddle {
namespace {

struct Process {
  pid_t id = 0;
  char state = 0;
  pid_t parent = 0;
  pid_t session = 0;
};

std::optional<Process> processOf(pid_t id) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(id) + "/stat"), line, '\0');
  // Its name may hold any character.
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  Process process{id};
  pid_t group = 0;
  return rest >> process.state >> process.parent >> group >> process.session ? std::optional(process) : std::nullopt;
}

// Those that still run. Each comes after its parent.
std::vector<Process> descendantsOf(pid_t head) {
  std::vector<Process> all;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const pid_t id = std::atoi(entry.path().filename().c_str());  // NOLINT(cert-err34-c)
    if (const std::optional<Process> process = id > 0 ? processOf(id) : std::nullopt; process && process->state != 'Z')
      all.push_back(*process);
  }
  std::vector<Process> found{{head}};
  for (std::size_t i = 0; i < found.size(); ++i)
    std::ranges::copy_if(all, std::back_inserter(found),
                         [parent = found[i].id](const Process& one) { return one.parent == parent; });
  found.erase(found.begin());
  return found;
}

constexpr useconds_t kPause = 10'000;

}  // namespace

void adoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<pid_t> ancestors() {
  std::vector<pid_t> all;
  for (std::optional<Process> next = processOf(getppid()); next; next = processOf(next->parent))
    all.push_back(next->id);
  return all;
}

void awaitBackground() {
  constexpr unsigned kPatience = 500;
  for (unsigned round = 0;; ++round) {
    pid_t ended = 0;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (ended < 0) return;
    const std::vector<Process> left = descendantsOf(getpid());
    const auto own = std::ranges::find(left, getsid(0), &Process::session);
    if (own == left.end()) return;
    if (round == kPatience)
      printToStderr("heddle: waiting for process " + std::to_string(own->id) +
                    ", which the command has left in the background\n");
    usleep(kPause);
  }
}

void endFamily(pid_t head) {
  constexpr unsigned kPatience = 100;
  const auto family = [&] {
    std::vector<Process> all = descendantsOf(head);
    if (const std::optional<Process> own = processOf(head); head != getpid() && own && own->state != 'Z')
      all.insert(all.begin(), *own);
    return all;
  };
  for (const Process& one : family()) kill(one.id, lastCallSignal());
  for (unsigned round = 0;
       round < kPatience && std::ranges::any_of(family(), [](const Process& one) { return one.state != 'T'; }); ++round)
    usleep(kPause);
  for (std::vector<Process> left; !(left = family()).empty(); usleep(kPause)) {
    for (const Process& one : left) kill(one.id, SIGKILL);
  }
}

}  // namespace heddle
