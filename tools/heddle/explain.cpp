// heddle explain: a kind's section of docs/kinds.md, which is installed with heddle.
#include <fmt/format.h>

#include "base/findings.h"
#include "base/installation.h"
#include "base/refusal.h"
#include "base/source.h"
#include "verbs.h"

namespace heddle {

int explainKind(const Words& words) {
  if (words.empty() || words == Words{"--help"}) {
    fmt::print("heddle explain KIND shows a small program with that finding, its report and its fix.\n\n");
    for (unsigned kind = 0; kind < kKindCount; ++kind)
      fmt::print("  {:<20}{}\n", name(static_cast<Kind>(kind)), meaningOf(static_cast<Kind>(kind)));
    return 0;
  }
  if (words.size() > 1) throw BadInput("heddle explain takes one kind of finding");
  if (!kindNamed(words.front()))
    throw BadInput(fmt::format("'{}' is not a kind of finding; `heddle explain` lists them", words.front()));
  const auto page = readLines(privateFile("kinds.md"));
  if (!page) throw BadInput(fmt::format("cannot read '{}'", privateFile("kinds.md").string()));
  bool isInSection = false;
  bool isInCode = false;
  for (const std::string& line : *page) {
    if (line.starts_with("## ")) {
      isInSection = line.substr(3) == words.front();
      if (isInSection) fmt::print("{}\n", words.front());
    } else if (line.starts_with("```")) {
      isInCode = !isInCode;
    } else if (isInSection) {
      fmt::print("{}{}\n", isInCode ? "    " : "", line);
    }
  }
  return 0;
}

}  // namespace heddle
