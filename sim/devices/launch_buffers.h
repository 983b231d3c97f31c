// The buffers that a launch's parameters point into. It follows what an error has spoiled from one kernel to the next.
#pragma once
#include "abi/outline.h"
#include "base/log.h"
#include "exec/launch_spec.h"
#include "memory/allocations.h"

namespace heddle {

class LaunchBuffers {
 public:
  LaunchBuffers(const LaunchSpec& spec, Allocations& allocations);

  // Before it runs. What it reads from a spoiled buffer is suspect.
  void suspectReads(Log& log) const;
  // After it has. It spoils those into which it has stored anything suspect.
  void spoil(Log& log) const;
  // The device that has all of them that a device has, if there is just one.
  std::optional<std::uint32_t> owner() const {
    return std::has_single_bit(owners_) ? std::optional<std::uint32_t>(std::countr_zero(owners_)) : std::nullopt;
  }

 private:
  const Outline* outline_;
  std::uint32_t serial_;
  std::vector<std::pair<Address, const BufferUse*>> uses_;
  std::uint32_t owners_ = 0;  // a bit for each device
};

}  // namespace heddle
