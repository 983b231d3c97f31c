// The host's own objects, which bound its side of a copy: heap blocks, local variables and globals.
#pragma once
#include <optional>
#include <span>

#include "abi/address_space.h"
#include "base/host_stack.h"

namespace heddle {

struct HostObject {
  enum class Kind : std::uint8_t { Unknown, Block, Local, Global, Freed, Unmapped };

  Kind kind = Kind::Unknown;
  Range range{};
  const void* thread = nullptr;  // that has the local

  friend bool operator==(const HostObject&, const HostObject&) = default;
};

// With a size of 0, its life has ended. `frame` is that of its function.
void noteHostLocal(Range variable, const Address* frame);
// With none, the table's object is about to be unloaded.
void noteHostGlobals(std::span<const Range> table);
// Whether the program's host is code that heddle cc has compiled and linked, and not such as Python.
bool isHostCompiled();

// Only the calling thread's locals are found. `stack` is its own.
HostObject hostObjectAt(Address address, const HostStack& stack);
bool isStillThere(const HostObject& object);

}  // namespace heddle
