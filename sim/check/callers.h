// The calls by which threads reached the functions that were not inlined.
//
// A stamp names only a site. Where one chain of calls has led to the site's function, that chain is the rest of its
// stack.
#pragma once
#include <map>
#include <vector>

#include "abi/running.h"

namespace heddle {

class Callers {
 public:
  // `entry` is a site in the function that these calls have just reached.
  void note(const Site& entry, const CallFrame* calls);
  // Null for a site in a kernel's own body, and where several chains lead to it.
  const CallFrame* of(const Site& site) const;
  void clear() { chains_.clear(); }

 private:
  using Function = std::pair<const char*, const char*>;  // its name and its file
  static Function functionOf(const Site& site);

  std::map<Function, std::vector<CallFrame>> chains_;  // innermost first; empty once there are several
};

}  // namespace heddle
