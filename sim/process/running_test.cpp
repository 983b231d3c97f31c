#include "process/running_test.h"

#include "base/digest.h"
#include "process/session.h"

namespace heddle {

RunningTest test;

// This file's own variables may not be made by then.
std::function<void(const Report&)>& observerOfRuns() {
  static std::function<void(const Report&)> only;
  return only;
}

std::uint64_t (*seedOfProperty)() = nullptr;

// A token holds varied inputs as their number, where it would hold a property's seed.
static Identity identityWith(const Inputs& inputs) {
  const std::optional<Point> point = inputs.empty() ? std::nullopt : test.domain.pointOf(inputs);
  return {test.isForeign ? 0 : session().invocation().identity.program,
          static_cast<std::uint16_t>(mixText(0, test.name) | kFirstTestInput),
          point                       ? test.domain.numberOf(*point) + 1
          : seedOfProperty != nullptr ? seedOfProperty()
                                      : 0};
}

Identity testIdentity() { return identityWith({}); }

bool isStrict() { return session().invocation().options.strict; }

Tally newTally() {
  Tally tally(testIdentity(), session().invocation().suppressions, isStrict());
  tally.identityWith = identityWith;
  return tally;
}

const Token* tokenOfProgram() {
  const std::optional<Token>& token = session().invocation().testToken;
  return token && token->identity.input == testIdentity().input ? &*token : nullptr;
}

Report observed(Report report) {
  if (observerOfRuns()) observerOfRuns()(report);
  return report;
}

}  // namespace heddle
