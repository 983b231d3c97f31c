#include "devices/launch_buffers.h"

#include <cstring>

namespace heddle {

LaunchBuffers::LaunchBuffers(const LaunchSpec& spec, Allocations& allocations)
    : outline_(spec.kernel->outline), serial_(spec.serial) {
  for (const BufferUse& use : outline_ != nullptr ? outline_->buffers.all() : std::span<const BufferUse>()) {
    const Parameter& parameter = spec.kernel->parameters[use.parameter];
    if (use.offset + sizeof(Address) > parameter.size) continue;
    Address pointer = 0;
    std::memcpy(&pointer, &spec.parameters[parameter.offset + use.offset], sizeof pointer);
    const Allocation* buffer = inWindow(pointer) ? allocations.holding(pointer) : nullptr;
    if (buffer == nullptr) continue;
    uses_.emplace_back(buffer->base, &use);
    if (buffer->kind == MemoryKind::Device) owners_ |= 1U << buffer->device;
  }
}

void LaunchBuffers::suspectReads(Log& log) const {
  for (const auto& [buffer, use] : uses_) {
    if (const auto error = log.spoiled.find(buffer); error != log.spoiled.end())
      log.suspect(error->second, {outline_, use->reads, serial_});
  }
}

void LaunchBuffers::spoil(Log& log) const {
  for (const auto& [buffer, use] : uses_) {
    if (const std::optional<std::uint32_t> error = log.errorBehind({outline_, use->writesFrom, serial_}))
      log.spoiled.try_emplace(buffer, *error);
  }
}

}  // namespace heddle
