// The lines of Python from which a call has come. Each stands in a HostStack as a number that no code has for its
// address.
#pragma once
#include <cstdint>
#include <span>

#include "heddle/report.h"

namespace heddle {

// Functions of the interpreter's stable interface, and one that the package has written in Python.
struct Interpreter {
  static constexpr std::size_t kMostLines = 8;
  int (*takeLock)();
  void (*releaseLock)(int);
  void (*takeError)(void**, void**, void**);
  void (*restoreError)(void*, void*, void*);
  const std::uintptr_t* (*findLines)();  // innermost first, and then 0
};

// Null stops that.
void followInterpreter(const Interpreter* interpreter);
std::uintptr_t addScriptLine(SourceLine line);
// Null for an address of code.
const SourceLine* scriptLineAt(std::uintptr_t address);
// Whether the address is in the interpreter's own code.
bool isInInterpreter(std::uintptr_t address);

// At the start of a call. It waits for the interpreter's lock, so the caller must not have the baton.
void noteScriptStack();
// Of this thread's latest call.
std::span<const std::uintptr_t> scriptStack();

}  // namespace heddle
