#include "report/host_lines.h"

#include <backtrace.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "base/addresses.h"
#include "base/library_paths.h"
#include "base/names.h"
#include "base/script_stack.h"
#include "base/source.h"

namespace heddle {
namespace {

int addLine(void* lines, std::uintptr_t /*address*/, const char* file, int line, const char* function) {
  if (file == nullptr || line == 0 || isLibraryPath("", file)) return 0;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      function != nullptr ? abi::__cxa_demangle(function, nullptr, nullptr, nullptr) : nullptr, std::free);
  const std::string name = plain ? plain.get() : function != nullptr ? function : "";
  // The C++ library does not demangle the longest names, which can fill a screen.
  constexpr std::size_t kMostMangled = 120;
  const std::string shown = name.starts_with("_Z") ? name.substr(0, kMostMangled) : functionName(name);
  // Versions of libbacktrace differ in which paths they make whole. Within the current directory they are relative
  // here, as those of device code are.
  std::error_code ignored;
  const std::string current = std::filesystem::current_path(ignored);
  std::string_view path = file;
  const bool isWithin = !current.empty() && path.starts_with(current + '/');
  if (isWithin) path.remove_prefix(current.size() + 1);
  while (path.starts_with("./")) path.remove_prefix(2);
  if (name.find("__device_stub__") == std::string::npos) {
    static_cast<std::vector<SourceLine>*>(lines)->push_back(
        {std::string(path), isWithin ? current : "", shown, static_cast<unsigned>(line)});
  }
  return 0;
}

// libheddle and the C and C++ libraries have lines where their debugging information is installed.
bool isInRuntime(std::uintptr_t address) {
  const auto objectOf = [](const void* place) {
    Dl_info object{};
    return dladdr(place, &object) != 0 ? object.dli_fbase : nullptr;
  };
  const void* object = objectOf(pointerTo(address));
  return object == objectOf(reinterpret_cast<void*>(&isInRuntime)) ||
         object == objectOf(reinterpret_cast<void*>(&abi::__cxa_demangle)) ||
         object == objectOf(reinterpret_cast<void*>(&gnu_get_libc_version));
}

void ignore(void* /*data*/, const char* /*message*/, int /*error*/) {}

// libbacktrace reads the debugging information of every object that dl_iterate_phdr shows it, which can take seconds.
// So each object has a state of its own, and is the only one shown to that.
thread_local const link_map* onlyObject = nullptr;

void askOfObjectAt(std::uintptr_t address, const std::function<void(backtrace_state*)>& ask) {
  static auto& states = *new std::map<Address, backtrace_state*>;
  Dl_info place{};
  link_map* object = nullptr;
  dladdr1(pointerTo(address), &place, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  if (object == nullptr) return;
  backtrace_state*& state = states[object->l_addr];
  if (state == nullptr) state = backtrace_create_state(nullptr, 0, ignore, nullptr);
  onlyObject = object;
  ask(state);
  onlyObject = nullptr;
}

const std::vector<SourceLine>& linesAt(std::uintptr_t address) {
  static auto& cache = *new std::map<std::uintptr_t, std::vector<SourceLine>>;
  const auto [entry, isNew] = cache.try_emplace(address);
  std::vector<SourceLine>& lines = entry->second;
  if (isNew && !isInRuntime(address))
    askOfObjectAt(address,
                  [&](backtrace_state* state) { backtrace_pcinfo(state, address - 1, addLine, ignore, &lines); });
  return lines;
}

void resolve(Location& location) {
  std::vector<SourceLine> lines;
  bool isPastProgram = false;
  for (const std::uintptr_t address : std::exchange(location.hostStack, {})) {
    const SourceLine* ofScript = scriptLineAt(address);
    if (ofScript != nullptr) lines.push_back(*ofScript);
    isPastProgram = isPastProgram || ofScript != nullptr || isInInterpreter(address) ||
                    (!lines.empty() && lines.back().function == "main");
    if (!isPastProgram) std::ranges::copy(linesAt(address), std::back_inserter(lines));
  }
  if (lines.empty()) return;
  static_cast<SourceLine&>(location) = lines.front();
  location.callers.assign(lines.begin() + 1, lines.end());
  for (const SourceLine& line : lines) location.accepts |= acceptedAt(line);
}

// A wait could stand in any of the functions that lie between its line and the other's. The outermost comes first.
std::vector<Remedy> atEachCall(std::vector<Remedy> waits) {
  std::vector<std::vector<SourceLine>> stacks;
  for (Remedy& wait : waits) {
    resolve(wait.place);
    stacks.emplace_back(wait.place.callers.rbegin(), wait.place.callers.rend()).push_back(wait.place);
  }
  const auto isSame = [](const SourceLine& a, const SourceLine& b) { return a.file == b.file && a.line == b.line; };
  const std::size_t common = std::ranges::mismatch(stacks.front(), stacks.back(), isSame).in1 - stacks.front().begin();
  std::vector<Remedy> all;
  for (std::size_t i = 0; i < waits.size(); ++i) {
    for (std::size_t depth = std::min(common, stacks[i].size() - 1); depth < stacks[i].size(); ++depth) {
      if (stacks[i][depth].line != 0) all.push_back({waits[i].change, {stacks[i][depth]}, waits[i].after});
    }
  }
  return all;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's --wrap chooses the names
using ObjectVisitor = int (*)(dl_phdr_info*, std::size_t, void*);
extern "C" int __real_dl_iterate_phdr(ObjectVisitor visit, void* data);
extern "C" int __wrap_dl_iterate_phdr(ObjectVisitor visit, void* data) {
  if (onlyObject == nullptr) return __real_dl_iterate_phdr(visit, data);
  std::pair call{visit, data};
  const auto filter = [](dl_phdr_info* object, std::size_t size, void* own) {
    const auto [inner, its] = *static_cast<decltype(call)*>(own);
    return object->dlpi_addr == onlyObject->l_addr ? inner(object, size, its) : 0;
  };
  return __real_dl_iterate_phdr(filter, &call);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

HostSymbol hostSymbolAt(std::uintptr_t address) {
  HostSymbol symbol;
  const auto note = [](void* own, std::uintptr_t, const char* name, std::uintptr_t begin, std::uintptr_t size) {
    if (name != nullptr) *static_cast<HostSymbol*>(own) = {name, begin, size};
  };
  askOfObjectAt(address, [&](backtrace_state* state) { backtrace_syminfo(state, address, note, ignore, &symbol); });
  return symbol;
}

void resolveHostLines(Finding& finding) {
  if (!finding.remedies.empty() && !finding.remedies.front().place.hostStack.empty())
    finding.remedies = atEachCall(std::move(finding.remedies));
  for (StreamLane& lane : finding.streams) std::ranges::for_each(lane.work, resolve);
  for (auto* locations : {&finding.locations, &finding.related}) {
    std::ranges::for_each(*locations, resolve);
    std::erase_if(*locations, [&](const Location& location) {
      if (location.file.empty())
        finding.notes.push_back(location.label + ", in host code that has no line information");
      return location.file.empty();
    });
  }
}

}  // namespace heddle
