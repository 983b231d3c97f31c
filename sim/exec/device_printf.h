// The text of a device's printf. Its arguments come packed in a buffer, each at its natural alignment.
#pragma once
#include <functional>
#include <string>

#include "abi/address_space.h"

namespace heddle {

struct PrintfMemory {
  // Null if the call did not pass these bytes. They then read as zeros.
  std::function<const void*(std::size_t offset, std::size_t size)> argument;
  std::function<std::string(Address)> string;
};

struct Printed {
  std::string text;
  int count = 0;  // of the arguments taken
};

Printed formatPrintf(Address format, const PrintfMemory& memory);

}  // namespace heddle
