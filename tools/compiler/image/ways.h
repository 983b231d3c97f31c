// The ways through a routine of PTX. A statement goes by its number, and the number after the last is the exit.
#pragma once
#include <llvm/ADT/SmallVector.h>

#include <set>
#include <vector>

namespace heddle::ptx {

using Successors = llvm::SmallVector<std::size_t, 2>;

// For each statement with two successors, those that lie between it and where its ways meet again. The set is empty
// if there is a loop among them.
std::vector<std::set<std::size_t>> statementsChosenByBranches(const std::vector<Successors>& successors);

}  // namespace heddle::ptx
