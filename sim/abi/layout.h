// A type as the user declared it, so that a finding can name a field and print its value.
#pragma once
#include "abi/tables.h"

namespace heddle {

struct Member {
  const char* name;  // empty for a base class, and for what a library keeps to itself
  std::uint64_t offset;
  const Layout* layout;
};

struct Layout {
  enum class Form : std::uint8_t { Opaque, Number, Pointer, Array, Struct, BitFields };

  std::uint64_t size;
  const Layout* element;  // of an array; of a pointer, if it is in a kernel's parameters
  const Member* members;
  std::uint32_t memberCount;
  Form form;
  Type type;  // of a number
};

}  // namespace heddle
