#include "fix/candidates.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <regex>
#include <set>

#include "base/source.h"

namespace heddle::fix {
namespace {

constexpr std::size_t kMostPlaces = 4;  // for each kind of statement
constexpr std::size_t kMostRewrites = 8;
constexpr std::size_t kLongestLine = 2000;

// A launch's fourth argument, or an asynchronous call's last. It is empty if the line shows neither.
std::string streamAt(const SourceLine& place) {
  const std::vector<std::string>& lines = linesOf(place);
  std::string code;
  for (unsigned line = place.line; line <= lines.size() && code.size() < kLongestLine && !code.ends_with(';'); ++line)
    code += codeOf(lines, line);
  static const std::regex kStream(
      R"(<<<.*,.*,.*,\s*([^,]+?)\s*>>>|Async\s*\(.*,\s*((?!cudaMemcpy)[A-Za-z_][^,()]*?)\s*\))");
  std::smatch found;
  code.resize(std::min(code.size(), kLongestLine));
  return std::regex_search(code, found, kStream) ? found.str(found[1].matched ? 1 : 2) : "";
}

// A wait for an event that is recorded already is the lightest, and then one for the stream.
std::vector<std::string> waitsFor(const Finding& finding, const Remedy& remedy) {
  const auto first = std::ranges::find(finding.remedies.rbegin(), finding.remedies.rend(), true, &Remedy::after);
  if (first == finding.remedies.rend()) return {remedy.change};
  std::vector<std::string> waits;
  const std::vector<std::string>& lines = linesOf(first->place);
  static const std::regex kRecord(R"(cudaEventRecord\s*\(\s*([^,()]+?)\s*[,)])");
  for (unsigned line = first->place.line + 1;
       !remedy.after && remedy.place.file == first->place.file && line < remedy.place.line; ++line) {
    const std::string code(codeOf(lines, line).substr(0, kLongestLine));
    std::smatch event;
    if (!std::regex_search(code, event, kRecord) || !waits.empty()) continue;
    if (const std::string second = streamAt(remedy.place); !second.empty())
      waits.push_back(fmt::format("cudaStreamWaitEvent({}, {}, 0);", second, event.str(1)));
    waits.push_back(fmt::format("cudaEventSynchronize({});", event.str(1)));
  }
  if (const std::string stream = streamAt(first->place); !stream.empty())
    waits.push_back(fmt::format("cudaStreamSynchronize({});", stream));
  waits.push_back(remedy.change);
  return waits;
}

// A warp's barrier is the lighter, though help names the block's first.
std::vector<Remedy> lightestFirst(const std::vector<Remedy>& remedies) {
  std::vector<Remedy> all;
  for (const bool isWarps : {true, false})
    std::ranges::copy_if(remedies, std::back_inserter(all),
                         [&](const Remedy& one) { return (one.change == "__syncwarp();") == isWarps; });
  return all;
}

std::vector<Patch> insertionsFor(const Finding& finding, Project& project) {
  std::vector<Patch> all;
  std::map<std::string, std::size_t> tried;
  for (const Remedy& remedy : lightestFirst(finding.remedies)) {
    SourceLine place = remedy.place;
    const FileStatements& known = project.statementsAt(place);
    if (remedy.after || !known.closings.contains(place.line))
      place.line = remedy.after ? known.around(place.line).next : known.around(place.line).first;
    if (!remedy.change.ends_with(';') || place.line == 0 || tried[remedy.change]++ >= kMostPlaces) continue;
    std::vector<std::string> statements =
        remedy.change == "cudaDeviceSynchronize();" ? waitsFor(finding, remedy) : std::vector{remedy.change};
    // These two need no header.
    if (remedy.change.starts_with("__pipeline"))
      statements.emplace_back(R"(asm volatile("cp.async.wait_all;" ::: "memory");)");
    if (remedy.change.starts_with("cooperative_groups"))
      statements.emplace_back(R"(asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");)");
    for (const std::string& statement : statements) all.push_back({insertion(place, statement, known)});
  }
  return all;
}

// The places between the statements of the macro that this line uses, if it uses one.
std::span<const SourceLine> placesInMacro(const Location& at, Project& project) {
  const auto& inMacros = project.statementsAt(at).inMacros;
  const auto places = inMacros.find(at.line);
  return places != inMacros.end() ? std::span<const SourceLine>(places->second) : std::span<const SourceLine>();
}

// All of a macro's code has the line of its use, so a run cannot say where in it a barrier is missing.
std::vector<Patch> barriersInMacros(const Finding& finding, Project& project) {
  constexpr std::size_t kMost = 12;
  Patch everywhere;
  for (const Location& at : finding.locations) {
    if (finding.kind != Kind::DataRace || !at.thread || !everywhere.empty()) continue;
    for (const SourceLine& place : placesInMacro(at, project)) everywhere.push_back({place, "__syncthreads(); "});
  }
  std::vector<Patch> all;
  for (const Edit& edit : everywhere | std::views::take(kMost)) all.push_back({edit});
  if (everywhere.size() > 1) all.push_back(everywhere);
  return all;
}

struct Rewrite {
  const char* pattern;
  const char* replacement;
};

// Each makes what is there stronger, at all its lines at once. Those that are not needed are dropped afterwards.
const std::vector<std::vector<Rewrite>> kStrengthenings{
    {{R"(\b(__threadfence|atomic[A-Z]\w*)_block\b)", "$1"},
     {R"(\bthread_scope_(block|thread)\b)", "thread_scope_device"}},
    {{R"((\bstore\s*\(.*memory_order(_|::))relaxed)", "$1release"},
     {R"((\b(load|wait)\s*\(.*memory_order(_|::))relaxed)", "$1acquire"},
     {R"((\b(exchange|fetch_\w+|compare_exchange_\w+)\s*\(.*?memory_order(_|::))relaxed)", "$1acq_rel"}},
    {{R"(\b(__pipeline_wait_prior\s*\()\s*[1-9]\d*)", "$010"}},
    {{R"(\b(__threadfence|atomic(Add|Sub|Exch|Min|Max|Inc|Dec|CAS|And|Or|Xor))(_block)?\s*\()", "$1_system("},
     {R"(\bthread_scope_(block|thread|device)\b)", "thread_scope_system"}},
    {{R"((memory_order(_|::))(relaxed|acquire|release|acq_rel))", "$1seq_cst"}},
};

// At the lines that are nearest to the finding's.
Patch strengthened(const std::vector<Rewrite>& rewrites, const std::vector<SourceLine>& cited) {
  std::vector<std::regex> patterns;
  for (const Rewrite& rewrite : rewrites) patterns.emplace_back(rewrite.pattern);
  std::multimap<unsigned, Edit> byDistance;
  std::set<std::filesystem::path> files;
  for (SourceLine place : cited) {
    const std::vector<std::string>& lines = linesOf(place);
    const unsigned own = place.line;
    if (!files.insert(wholePathOf(place)).second) continue;
    for (place.line = 1; place.line <= lines.size(); ++place.line) {
      std::string line = lines[place.line - 1];
      if (codeOf(lines, place.line).empty() || line.size() > kLongestLine) continue;
      for (std::size_t i = 0; i < rewrites.size(); ++i)
        line = std::regex_replace(line, patterns[i], rewrites[i].replacement);
      if (line != lines[place.line - 1])
        byDistance.emplace(std::max(own, place.line) - std::min(own, place.line), replacement(place, line));
    }
  }
  Patch patch;
  for (const auto& [distance, edit] : byDistance) {
    if (patch.size() < kMostRewrites) patch.push_back(edit);
  }
  return patch;
}

}  // namespace

std::vector<Patch> candidatesFor(const Finding& finding, Project& project) {
  std::vector<Patch> all = insertionsFor(finding, project);
  std::ranges::move(barriersInMacros(finding, project), std::back_inserter(all));
  std::vector<SourceLine> cited(finding.locations.begin(), finding.locations.end());
  // The atomics may be in a function that calls those, or in a macro.
  for (const Location& at : finding.locations) {
    std::ranges::copy(at.callers, std::back_inserter(cited));
    if (const std::span places = placesInMacro(at, project); !places.empty()) cited.push_back(places.front());
  }
  std::ranges::copy(finding.related, std::back_inserter(cited));
  for (const std::vector<Rewrite>& rewrites : kStrengthenings) {
    if (Patch patch = strengthened(rewrites, cited); !patch.empty()) all.push_back(std::move(patch));
  }
  return all;
}

}  // namespace heddle::fix
