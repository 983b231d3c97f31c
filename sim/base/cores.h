// How many threads are worth starting. No result depends on it.
#pragma once

namespace heddle {

// Those in the affinity mask, as far as the CPU quota of a container lets them all run.
unsigned allowedCores();
// How many of the machine's cores have nothing to run, counting the caller's own.
unsigned idleCores();

}  // namespace heddle
