#include "process/fork_point.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/descriptors.h"
#include "base/refusal.h"
#include "process/invocation.h"
#include "process/rewinding.h"
#include "search/wire.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

class StandIn : public RunScheduler {
 public:
  StandIn(Run& run, std::function<void()> arrive) : run_(run), arrive_(std::move(arrive)) {}

  std::uint32_t choose(Choice choice, std::uint32_t options) override {
    // By then this object has gone.
    Run& run = run_;
    std::exchange(arrive_, nullptr)();
    return run.scheduler->choose(choice, options);
  }
  std::unique_ptr<Scheduler> schedulerFor(Launch& /*launch*/) override {
    refuse("a launch began before its run had a schedule");
  }

 private:
  Run& run_;
  std::function<void()> arrive_;
};

bool isAlone() {
  siginfo_t child{};
  return std::distance(fs::directory_iterator("/proc/self/task"), {}) == 1 &&
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0;
}

// Null if the program holds a file that it does not only read.
std::optional<InputPositions> positionsOfInputs(const Holdings& holdings, const Holdings& atStart) {
  InputPositions positions;
  for (const int file : holdings.files) {
    struct stat status{};
    fstat(file, &status);
    if (S_ISREG(status.st_mode) && (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) {
      positions[file] = lseek(file, 0, SEEK_CUR);
    } else if (!atStart.files.contains(file) ||
               (file <= STDERR_FILENO && status.st_nlink != 0 && !S_ISCHR(status.st_mode))) {
      return std::nullopt;
    }
  }
  return positions;
}

}  // namespace

Holdings Holdings::now() {
  Holdings holdings;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd"))
    holdings.files.insert(std::stoi(entry.path().filename()));
  // One of them was the listing's own.
  std::erase_if(holdings.files, [](int file) { return fcntl(file, F_GETFD) < 0; });
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    holdings.sharedMappings += line.find(" rw-s ") != std::string::npos ? 1 : 0;
  return holdings;
}

Request serveRuns(int socket, const Holdings& atStart) {
  const int error = errno;
  const Holdings holdings = Holdings::now();
  const std::optional<InputPositions> positions = positionsOfInputs(holdings, atStart);
  if (!positions || holdings.sharedMappings != atStart.sharedMappings || !isAlone() || !sendMessage(socket, ""))
    leave(0);
  struct sigaction programs{};
  const struct sigaction usual{};
  sigaction(SIGCHLD, &usual, &programs);
  // A program that cannot be rewound is tried less and less often.
  std::uint64_t forksOwed = 0;
  std::uint64_t failures = 0;
  while (const std::optional<std::string> request = receiveMessage(socket)) {
    const bool inPlace = forksOwed == 0;
    rewindInputs(*positions);
    Descendants descendants;
    // The program must not hear of it, as it would of `fork`.
    const pid_t child = _Fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      descendants.join();
      sigaction(SIGCHLD, &programs, nullptr);
      if (!inPlace) close(socket);
      auto own = unpack<Request>(inPlace ? serveInPlace(socket, *request, *positions) : *request);
      errno = error;
      return own;
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    while (!descendants.await()) {
    }
    forksOwed = inPlace ? std::uint64_t{1} << std::min<std::uint64_t>(2 * failures++, 32) : forksOwed - 1;
    if (child < 0 || !sendMessage(socket, inPlace ? kAskAgain : std::to_string(endingOf(status)) + kWasForked)) break;
  }
  leave(0);
}

std::unique_ptr<RunScheduler> makeStandIn(Run& run, std::function<void()> arrive) {
  return std::make_unique<StandIn>(run, std::move(arrive));
}

}  // namespace heddle
