#include "report/stacks.h"

#include <algorithm>

#include "base/names.h"
#include "base/source.h"

namespace heddle {

Stacks::Stacks(const Finding& finding) {
  constexpr std::size_t kMostCallers = 5;
  std::size_t deepest = 0;
  const SourceLine* outermost = nullptr;
  for (const auto* locations : {&finding.locations, &finding.related}) {
    for (const Location& at : *locations) {
      deepest = std::max(deepest, at.callers.size());
      // A device's frame has a column, and a host's has none. A stored report has nothing else that tells them apart.
      if (at.column == 0 && !at.thread) outermost = at.callers.empty() ? &at : &at.callers.back();
    }
  }
  if (deepest > kMostCallers && outermost != nullptr) home_ = wholePathOf(*outermost).parent_path() / "";
}

bool Stacks::isOwn(const SourceLine& line) const {
  return home_.empty() || wholePathOf(line).string().starts_with(home_);
}

bool Stacks::touchesProgram(const Location& location) const {
  return isOwn(location) || std::ranges::any_of(location.callers, [&](const SourceLine& at) { return isOwn(at); });
}

Stacks::Folded Stacks::fold(const Location& location) const {
  const std::vector<SourceLine>& callers = location.callers;
  Folded folded{&location};
  auto next = callers.begin();
  if (!isOwn(location) && touchesProgram(location)) {
    next = std::ranges::find_if(callers, [&](const SourceLine& at) { return isOwn(at); });
    folded = {.lead = &*next, .between = static_cast<std::size_t>(next - callers.begin())};
    ++next;
  }
  for (const auto first = next; next != callers.end(); ++next) {
    // A library's line says little without its caller.
    if (isOwn(*next) || (next == first && !isOwn(*folded.lead))) {
      folded.rest.push_back(&*next);
    } else if (folded.rest.empty() || folded.rest.back() != nullptr) {
      folded.rest.push_back(nullptr);
    }
  }
  return folded;
}

std::string frameName(const SourceLine& frame) {
  constexpr std::size_t kWidest = 60;
  if (frame.function.empty()) return "code with no name";
  return frame.function.size() <= kWidest ? frame.function : unqualifiedName(frame.function).substr(0, kWidest);
}

}  // namespace heddle
