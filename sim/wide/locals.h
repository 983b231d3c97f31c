// A warp's local variables whose address escapes. Its lanes make each of them together, so one record serves them all.
#pragma once
#include <vector>

#include "wide/lanes.h"

namespace heddle::wide {

struct Fiber;

class Locals {
 public:
  // They all die when their function returns.
  std::size_t count() const { return variables_.size(); }
  void keepOnly(std::size_t count);

  void push(Fiber& me, std::uint32_t lanes, std::uint32_t size);
  void setAlive(Fiber& me, std::uint32_t lanes, bool alive);
  // Gives these bytes of a lane's variable, or leaves. `unset` has for each byte the lanes in which it is unset.
  struct Place {
    unsigned char* bytes;
    std::uint32_t* unset;
  };
  Place at(Fiber& me, unsigned lane, Address pointer, std::uint32_t size, const Site* site);

 private:
  struct Variable {
    Address pointer;  // the first lane's
    std::uint32_t size;
    std::uint32_t alive;
    std::size_t start;  // of its bytes, among one lane's
  };

  std::vector<Variable> variables_;
  std::vector<unsigned char> bytes_;
  std::vector<std::uint32_t> unset_;
  std::size_t used_ = 0;
  std::uint32_t pushes_ = 0;
};

void callFunction(Fiber& me, std::uint32_t lanes, PortWord word, Address function);
void pushLocal(Fiber& me, std::uint32_t lanes, PortWord word, std::uint64_t size);
void setLocalAlive(Fiber& me, std::uint32_t lanes, PortWord word, std::uint64_t unused);
void unsetLocal(Fiber& me, std::uint32_t lanes, PortWord word, std::uint64_t unused);
// For local and shared memory.
void markUnset(Fiber& me, std::uint32_t lanes, PortWord word, std::uint64_t unused);
// Carries out the access for those of the lanes whose `farOffsets` lead to local variables, and returns them.
std::uint32_t accessLocals(Fiber& me, std::uint32_t lanes, PortWord word, Address base);

}  // namespace heddle::wide
