#include "devices/modules.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/late_code.h"
#include "base/patterns.h"
#include "base/refusal.h"
#include "memory/shared_layout.h"
#include "wide/routines.h"

namespace heddle {
namespace {

template <class T>
std::span<T> untilNull(T* first) {
  T* last = first;
  while (*last != nullptr) ++last;
  return {first, last};
}

void giveFirstValue(const Variable& variable) {
  unsigned char* bytes = bytesAt(variable.address);
  if (variable.image != nullptr) {
    std::memcpy(bytes, variable.image, variable.size);
  } else {
    std::memset(bytes, 0, variable.size);
  }
  for (const Relocation& relocation : std::span(variable.relocations, variable.relocationCount)) {
    const Address target = relocation.target->address + relocation.addend;
    std::memcpy(bytes + relocation.offset, &target, sizeof target);
  }
}

}  // namespace

void Modules::add(Module& module) {
  if (module.abiVersion != kAbiVersion)
    refuse("an object of this program was compiled by another version of heddle; build it again");
  for (Site* site : std::span(module.sites, module.siteCount)) memory_.sites.add(*site);
  for (const Kernel& kernel : std::span(module.kernels, module.kernelCount)) named_.emplace(kernel.symbol, &kernel);
  std::ranges::copy(untilNull(module.paddings), std::back_inserter(memory_.paddings));
  for (const void* function : untilNull(module.functions)) functions_.insert(function);
  std::ranges::copy(untilNull(module.openShared), std::back_inserter(openShared_));
  std::ranges::copy(untilNull(module.outlines), std::back_inserter(outlines_));
  isDebuggable_ = isDebuggable_ && (module.isDebuggable != 0 || module.kernelCount == 0);
  largestFrame_ = std::max(largestFrame_, module.largestFrame);
  openFeatures_ |= module.openFeatures;
  for (Variable* variable : untilNull(module.variables)) {
    if (variable->address != 0) continue;  // an inline variable that another module has too
    place(*variable);
    variables_.push_back(variable);
  }
}

void Modules::place(Variable& variable) {
  const MemoryKind kind = variable.storage == Storage::Constant ? MemoryKind::Constant : MemoryKind::Variable;
  Allocation* allocation = memory_.allocations.allocate(variable.size, kind, variable.alignment, selected_);
  if (allocation == nullptr) refuse("the program's device variables do not fit in the device's address space");
  if (variable.storage == Storage::Managed) allocation->base = dataAddress(allocation->base);
  allocation->variable = &variable;
  variable.address = allocation->base;
  symbols_[pointerTo(variable.address)] = &variable;
}

void Modules::switchTo(std::uint32_t device) {
  Unselected& old = unselected_[std::exchange(selected_, device)] = {{}, initialised_};
  const Unselected own = std::move(unselected_[device]);
  initialised_ = own.initialised;
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    Variable& variable = *variables_[i];
    old.addresses.push_back(variable.address);
    if (i < own.addresses.size()) {
      variable.address = own.addresses[i];
    } else if (variable.storage != Storage::Managed) {
      place(variable);
    }
  }
}

void Modules::resetVariables(std::optional<std::uint32_t> device) {
  if (device.value_or(selected_) == selected_) initialised_ = 0;
  if (device.value_or(0) == 0) managedSet_.clear();
  for (auto& [number, other] : unselected_) {
    if (device.value_or(number) == number) other.initialised = 0;
  }
}

const Variable* variableNamed(const Module& module, std::string_view symbol) {
  const auto variables = untilNull(module.variables);
  // nvcc leaves the name of a static variable as it is, and clang mangles it.
  const std::string asStatic = fmt::format("_ZL{}{}", symbol.size(), symbol);
  const auto own = std::ranges::find_if(
      variables, [&](const Variable* variable) { return variable->symbol == symbol || variable->symbol == asStatic; });
  return own != variables.end() ? *own : nullptr;
}

void Modules::restart(const Module& module) {
  for (const Variable* variable : untilNull(module.variables)) giveFirstValue(*variable);
}

void Modules::bindNow(const void* handle) {
  if (const auto waiting = unbound_.extract(handle)) waiting.mapped()();
}

const Kernel* Modules::kernelFor(const void* handle) {
  bindNow(handle);
  const auto entry = kernels_.find(handle);
  return entry != kernels_.end() ? entry->second : nullptr;
}

const Kernel* Modules::kernelNamed(const char* symbol) const {
  const auto [first, last] = named_.equal_range(symbol);
  const auto own = std::find_if(first, last, [&](const auto& entry) { return entry.second->symbol == symbol; });
  return own != last ? own->second : first != last ? first->second : nullptr;
}

Modules::Entry Modules::entryOf(const Kernel& kernel) {
  const DeferredCode& deferred = *kernel.deferred;
  Entry& entry = entries_[deferred.digest];
  if (entry != nullptr) return entry;
  const LateCode code = compileLate({deferred.bitcode, deferred.size}, deferred.digest, "-heddle-deferred",
                                    wide::processor(), kDeferredEntry);
  if (code.entry == nullptr)
    refuse(fmt::format("{} is compiled when it is first launched, and that could not be done: {}", kernel.name,
                       code.trouble));
  return entry = reinterpret_cast<Entry>(code.entry);
}

bool Modules::hasKernelLike(const std::string& pattern) const {
  return std::ranges::any_of(named_, [&](const auto& entry) { return namesKernel(pattern, entry.second->name); });
}

// A template's kernel may be in several modules.
std::vector<std::string> Modules::unlaunched() const {
  std::set<std::string> names;
  for (const auto& [symbol, kernel] : named_) {
    if (!kernel->isLibrarys() && !launched_.contains(kernel)) names.emplace(kernel->name);
  }
  for (const Kernel* kernel : launched_) names.erase(kernel->name);
  return {names.begin(), names.end()};
}

const Variable* Modules::variableFor(const void* symbol) {
  bindNow(symbol);
  const auto entry = symbols_.find(symbol);
  return entry != symbols_.end() ? entry->second : nullptr;
}

std::vector<Variable*> Modules::sharedOf(const Kernel& kernel) const {
  const auto own = untilNull(kernel.shared);
  std::vector<Variable*> all(own.begin(), own.end());
  for (Variable* variable : openShared_) {
    if ((kernel.features & kCallsUnknown) != 0 && std::ranges::find(all, variable) == all.end())
      all.push_back(variable);
  }
  return all;
}

std::size_t Modules::staticSharedSize(const Kernel& kernel) const {
  return SharedLayout::packedSize(untilNull(kernel.shared));
}

void Modules::initialiseRest() {
  for (; initialised_ < variables_.size(); ++initialised_) {
    const Variable& variable = *variables_[initialised_];
    if (variable.storage == Storage::Managed && !managedSet_.insert(&variable).second) continue;
    giveFirstValue(variable);
  }
}

}  // namespace heddle
