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

  void push(Fiber& me, std::uint32_t lanes, std::uint32_t size, const Site& declaration);
  // Gives the variable a new pointer.
  void renew(Fiber& me, std::size_t index);
  // The first lane's pointer to the same place, in the variable's present life.
  Address asRenewed(Address pointer) const;
  bool isGridConstant(Address pointer) const;
  void setAlive(Fiber& me, std::uint32_t lanes, bool alive);
  // The lanes in which a byte is unset. They share its origin, and the bits that are set all the same.
  struct Unset {
    void add(Fiber& me, std::uint32_t more, Origin given, std::uint8_t set = 0);

    std::uint32_t lanes = 0;
    Origin origin = 0;
    std::uint8_t setBits = 0;
  };
  // The bytes lie as in a frame.
  struct Place {
    unsigned char* of(unsigned lane, unsigned byte) const { return bytes + placeInFrame(within + byte, lane); }

    unsigned char* bytes;
    std::size_t within;
    Unset* unset;
  };
  // Gives these bytes of a variable, where the first of the lanes has this pointer and the others their own. Or leaves.
  Place at(Fiber& me, std::uint32_t lanes, Address pointer, std::uint32_t size, const Site* site);

 private:
  struct Variable {
    Address pointer;  // the first lane's
    std::uint32_t size;
    std::uint32_t alive;
    bool isGridConstant;
    std::size_t start;  // of its bytes, among one lane's
  };

  std::vector<Variable> variables_;
  std::vector<unsigned char> bytes_;
  std::vector<Unset> unset_;
  std::size_t used_ = 0;
};

void callFunction(Fiber& me, std::uint32_t lanes, SiteWord word, Address function);
void pushLocal(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size);
void renewLocal(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);
void setLocalAlive(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);
void unsetLocal(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);
// The first lane's `farOffsets` lead into a local variable. Makes the access for all that are at the same place in
// their own, and returns them.
std::uint32_t accessLocals(Fiber& me, std::uint32_t lanes, SiteWord word, Address base);

}  // namespace heddle::wide
