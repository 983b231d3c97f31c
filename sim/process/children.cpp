#include "process/children.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "base/descriptors.h"

namespace heddle {

Ending endingOf(int waitStatus) { return WIFSIGNALED(waitStatus) ? -WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus); }

std::string describeEnding(Ending ending) {
  return ending < 0 ? fmt::format("the program was ended by signal {} ({})", -ending, strsignal(-ending))
                    : fmt::format("the program exited with status {}", ending);
}

Finding exitFinding(Ending ending) {
  return {.kind = Kind::ExitStatus,
          .message = describeEnding(ending),
          .help = "heddle shrink, with this token, shows the steps that lead to it"};
}

Descendants::Descendants() { checked(pipe2(ends_.data(), O_CLOEXEC), "make a pipe"); }

Descendants::~Descendants() {
  for (const int end : ends_) {
    if (end >= 0) close(end);
  }
}

void Descendants::join() {
  moveOutOfTheWay(std::exchange(ends_[1], -1));
  close(std::exchange(ends_[0], -1));
}

bool Descendants::haveEnded() {
  if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
  pollfd end{ends_[0], POLLIN, 0};
  return poll(&end, 1, 0) > 0;
}

bool Descendants::await() {
  if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
  char byte = 0;
  return read(ends_[0], &byte, 1) == 0;
}

}  // namespace heddle
