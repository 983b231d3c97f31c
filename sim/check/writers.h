// Keeps which thread has last written each element of global memory, for a test that finds one of them wrong.
#pragma once
#include <unordered_map>

#include "check/checker.h"

namespace heddle {

class Writers : public Checker {
 public:
  void watch(Launch& launch, Ordering& ordering) override;
  // Adds the kernel, the line and the thread, or a note that there is none.
  void cite(Address element, Finding& finding) const;

 private:
  struct Write {
    std::uint64_t number;
    const Kernel* kernel;
    const Site* site;
    std::array<unsigned, 3> thread;
    std::array<unsigned, 3> block;
    std::uint32_t size;
    std::array<unsigned char, 16> bytes;
    bool isKnown = true;  // those are what it has left
  };
  class Scribe;

  std::unordered_map<Address, Write> writes_;  // by the address of their first bytes
  std::uint64_t count_ = 0;
};

}  // namespace heddle
