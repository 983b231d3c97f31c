// The processes above and below this one, as Linux lists them.
#pragma once
#include <sys/types.h>

#include <csignal>
#include <vector>

namespace heddle {

// From here on, a descendant whose parent ends stays a descendant.
void adoptOrphans();

// The nearest comes first.
std::vector<pid_t> ancestors();

// Waits for the children, but for daemons, which have left this session.
void awaitBackground();

// A process with libheddle answers it by writing out what it has printed, and stopping. Any other ends.
inline int lastCallSignal() { return SIGRTMAX - 2; }

// Gives the process and all its descendants their last call, and kills them.
void endFamily(pid_t head);

}  // namespace heddle
