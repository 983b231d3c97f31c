// Lists that each file may add to, with no constructor and no list to edit: the linker gathers the entries.
#pragma once
#include <span>

// In a header: declares `name()`, whose entries are in no particular order.
#define HEDDLE_REGISTRY(Entry, name)                                                              \
  extern "C" [[gnu::visibility("hidden"), gnu::weak]] const Entry *const __start_heddle_##name[], \
      *const __stop_heddle_##name[];                                                              \
  inline std::span<const Entry* const> name() { return {+__start_heddle_##name, +__stop_heddle_##name}; }

// In a source file: adds a constant to that list.
#define HEDDLE_REGISTER_IN(name, entry) \
  [[gnu::section("heddle_" #name), gnu::used, gnu::retain]] constexpr const auto* entry##Registration = &(entry)
