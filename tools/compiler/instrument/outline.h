// Writes the tables of abi/outline.h.
#pragma once
#include "abi/outline.h"
#include "instrument/body.h"

namespace heddle::lower {

struct OutlineParts {
  llvm::Constant* counters = nullptr;
  std::size_t counterCount = 0;
  llvm::Constant* peaks = nullptr;
  std::vector<Stretch> stretches;
  std::vector<std::uint32_t> successors;
  std::vector<Landmark> landmarks;
  std::vector<Counted> counted;
  std::vector<Probe> probes;
  std::vector<BufferUse> buffers;
};

// All but the counters and the probes, before the function is changed.
OutlineParts outlineOf(Body& body);
void publishOutline(Unit& unit, llvm::GlobalVariable& outline, const OutlineParts& parts);

}  // namespace heddle::lower
