// Counts how often the user's lines run, and which way their branches go.
#pragma once
#include "abi/outline.h"
#include "instrument/body.h"

namespace heddle::lower {

class Counters {
 public:
  // Before the function is changed.
  explicit Counters(Body& body);

  // After it has been. Returns the array that it counts in.
  llvm::Constant* insert();
  std::size_t size() const { return places_.size(); }
  const std::vector<Counted>& rows() const { return rows_; }

 private:
  // The start of a block, or else one way out of a terminator.
  struct Place {
    llvm::BasicBlock* block;
    llvm::Instruction* terminator;
    unsigned way;
  };

  std::uint32_t counterOf(llvm::BasicBlock* block);
  void addLines(llvm::Instruction& instruction);
  void addWays(llvm::Instruction& terminator);

  Body& body_;
  std::vector<Place> places_;
  std::vector<Counted> rows_;
  llvm::DenseMap<const llvm::BasicBlock*, std::uint32_t> counters_;
  llvm::DenseMap<std::pair<const llvm::DILocation*, unsigned>, std::uint32_t> copies_;
  llvm::DenseSet<std::pair<std::uint32_t, std::uint32_t>> listed_;  // copy and counter
  llvm::DenseSet<const llvm::DILocation*> calls_;
};

// Lists the lines of the user's functions that no kernel can reach. Inlining would drop them.
void listUnreached(Unit& unit);

}  // namespace heddle::lower
