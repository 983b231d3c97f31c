#include "report/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/findings.h"

namespace heddle {
namespace {

using Change = std::tuple<Severity, Kind, std::string, std::string, unsigned, bool>;

Change changeOf(const Finding& finding, const Remedy& remedy) {
  return {finding.severity, finding.kind, remedy.change, remedy.place.file, remedy.place.line, remedy.after};
}

// Its help may have named another of its remedies.
void advise(Finding& finding, const Remedy& chosen) {
  for (const Remedy& remedy : finding.remedies) {
    const std::string old = adviceFor(remedy, finding);
    const std::size_t at = finding.help.find(old);
    if (at == std::string::npos || std::isdigit(finding.help[at + old.size()]) != 0) continue;
    if (finding.help.find(adviceFor(chosen, finding)) == std::string::npos)
      finding.help.replace(at, old.size(), adviceFor(chosen, finding));
    return;
  }
}

// A greedy set cover. Of equal changes it takes the one that an earlier finding likes best.
void pairUp(std::vector<Finding>& findings, std::vector<std::size_t>& heads) {
  std::map<Change, std::set<std::size_t>> ended;
  std::set<std::size_t> open;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (heads[i] != i) continue;
    for (const Remedy& remedy : findings[i].remedies)
      ended[changeOf(findings[i], remedy)].insert(*open.insert(i).first);
  }
  while (!open.empty()) {
    const Finding& first = findings[*open.begin()];
    const Remedy best = *std::ranges::max_element(
        first.remedies, {}, [&](const Remedy& remedy) { return ended[changeOf(first, remedy)].size(); });
    const std::set<std::size_t> members = ended[changeOf(first, best)];
    const std::size_t head = *std::ranges::max_element(members, {}, [&](std::size_t member) {
      return std::pair{findings[member].remedies.front().change == best.change, findings[member].count};
    });
    advise(findings[head], best);
    for (const std::size_t member : members) {
      heads[member] = head;
      findings[member].isPair = member != head;
      open.erase(member);
      for (const Remedy& remedy : findings[member].remedies) ended[changeOf(findings[member], remedy)].erase(member);
    }
  }
}

// A race shows its farthest pair of threads, so this goes for all of them.
bool isWithinWarp(const Finding& finding) {
  if (finding.kind != Kind::DataRace || finding.locations.size() != 2) return false;
  const Location& one = finding.locations.front();
  const Location& other = finding.locations.back();
  const auto warpOf = [](std::array<unsigned, 3> thread) { return thread[0] /= 32, thread; };
  return one.thread && other.thread && !one.isOfProgram && one.block == other.block && one.file == other.file &&
         one.function == other.function && warpOf(*one.thread) == warpOf(*other.thread);
}

// Code that counts on a warp's lanes running in step has a race at each of its steps, and needs one rewrite.
void joinWarpSynchronous(std::vector<Finding>& findings, std::vector<std::size_t>& heads) {
  constexpr int kFewestSteps = 3;  // that hand a value from one line to another
  std::map<std::tuple<Severity, std::string, std::string, std::string>, std::vector<std::size_t>> idioms;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    if (heads[i] == i && isWithinWarp(finding))
      idioms[{finding.severity, finding.variable, finding.locations[0].file, finding.locations[0].function}].push_back(
          i);
  }
  for (const auto& [key, steps] : idioms) {
    const auto handsOver = [&](std::size_t index) {
      return findings[index].locations.front().line != findings[index].locations.back().line;
    };
    if (std::ranges::count_if(steps, handsOver) < kFewestSteps) continue;
    const auto lineOf = [&](std::size_t index) {
      return std::ranges::min(findings[index].locations, {}, &Location::line).line;
    };
    const std::size_t head = std::ranges::min(
        steps, {}, [&](std::size_t index) { return std::pair{findings[index].remedies.empty(), lineOf(index)}; });
    unsigned last = 0;
    for (const std::size_t step : steps) {
      heads[step] = head;
      findings[step].isPair = step != head;
      last = std::max(last, std::ranges::max(findings[step].locations, {}, &Location::line).line);
    }
    findings[head].help = fmt::format(
        "lines {} to {} count on a warp's lanes running in step, which they need not since Volta. At each step, read "
        "into a variable, call __syncwarp(), write, and call it again; or use __shfl_down_sync() and its kin",
        lineOf(std::ranges::min(steps, {}, lineOf)), last);
  }
}

}  // namespace

void arrange(std::vector<Finding>& findings) {
  std::map<std::string, std::size_t> byId;
  for (std::size_t i = 0; i < findings.size(); ++i) byId[findings[i].id = idOf(findings[i])] = i;
  std::vector<std::size_t> heads(findings.size());
  std::iota(heads.begin(), heads.end(), 0);
  const auto headOf = [&](std::size_t index) {
    while (heads[index] != index) index = heads[index];
    return index;
  };
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const auto cause = std::exchange(findings[i].isPair, false) ? byId.end() : byId.find(findings[i].cause);
    if (cause != byId.end() && headOf(cause->second) != i) heads[i] = cause->second;
  }
  pairUp(findings, heads);
  joinWarpSynchronous(findings, heads);

  std::set<std::tuple<std::size_t, int, std::size_t>> order;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const std::size_t head = headOf(i);
    findings[i].cause = head != i ? findings[head].id : "";
    order.emplace(head, head == i ? 0 : findings[i].isPair ? 1 : 2, i);
  }
  std::vector<Finding> arranged;
  arranged.reserve(findings.size());
  for (const auto& [head, part, index] : order) arranged.push_back(std::move(findings[index]));
  findings = std::move(arranged);
}

std::vector<Family> familiesOf(const std::vector<Finding>& findings) {
  std::vector<Family> families;
  for (auto head = findings.begin(); head != findings.end();) {
    const auto end = std::find_if(head + 1, findings.end(), [](const Finding& next) { return next.cause.empty(); });
    const auto middle = std::find_if(head + 1, end, [](const Finding& next) { return !next.isPair; });
    families.push_back({*head, {head + 1, middle}, {middle, end}, {head, end}});
    head = end;
  }
  return families;
}

}  // namespace heddle
