// The names that the user has given to memory: variables, parameters, elements and fields.
#pragma once
#include <optional>
#include <string>

#include "abi/layout.h"
#include "exec/launch_spec.h"
#include "memory/allocations.h"

namespace heddle {

struct Name {
  std::string text;          // such as "bodies[3].mass"
  std::optional<Type> type;  // if the bytes are one number
  std::string note;
};

// A size of 0 means the smallest part that has the byte.
Name nameIn(const Variable& variable, std::int64_t offset, std::uint32_t size);
// Of the bytes at this offset in the launch's parameters. It may be empty.
std::string nameOfParameter(const LaunchSpec& spec, std::uint64_t offset);
// By way of a pointer into the same allocation among the launch's parameters, if there is one.
std::optional<Name> nameIn(const LaunchSpec& spec, const Allocation& allocation, Address address, std::uint32_t size);

}  // namespace heddle
