// Keeps the jobs of a search out of each other's way. A small run is mostly page faults, and two cores that fault on
// the same pages spend much of that time passing the kernel's bookkeeping between them. None of this changes a result,
// so where the system forbids it, it is left out.
#pragma once
#include <sched.h>

#include <optional>

namespace heddle {

// Gives this process its own copy of the loaded code, which its forks then inherit and need not fault in.
void takeOwnCopyOfCode();

// If there are as many jobs as processors, binds this process to one. Returns those that it had.
std::optional<cpu_set_t> bindToProcessor(unsigned job, unsigned jobs);

}  // namespace heddle
