#include "check/checker.h"

#include <algorithm>

namespace heddle {

std::vector<std::unique_ptr<Checker>> makeCheckers(const Checking& checking) {
  std::vector kinds(checkerKinds().begin(), checkerKinds().end());
  std::ranges::sort(kinds, {}, [](const CheckerKind* kind) { return std::pair{kind->stage, kind->name}; });
  std::vector<std::unique_ptr<Checker>> checkers;
  for (const CheckerKind* kind : kinds) {
    if (std::unique_ptr<Checker> checker = kind->make(checking)) checkers.push_back(std::move(checker));
  }
  return checkers;
}

}  // namespace heddle
