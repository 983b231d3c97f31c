// The kernels and variables that the program's objects have registered.
#pragma once
#include <set>
#include <string_view>
#include <unordered_map>

#include "memory/memory.h"

namespace heddle {

// Null if it has none.
const Variable* variableNamed(const Module& module, std::string_view symbol);

class Modules {
 public:
  explicit Modules(Memory& memory) : memory_(memory) {}

  void add(Module& module);
  // Its variables have their first values again.
  void restart(const Module& module);
  void bindKernel(const Kernel& kernel, const void* handle) { kernels_.try_emplace(handle, &kernel); }
  void unbindKernel(const void* handle) { kernels_.erase(handle); }
  void bindVariable(const Variable& variable, const void* hostShadow) { symbols_.try_emplace(hostShadow, &variable); }
  // `bind` is called when the handle is first asked for.
  void bindLater(const void* handle, std::function<void()> bind) { unbound_.try_emplace(handle, std::move(bind)); }

  const Kernel* kernelFor(const void* handle);
  // The symbol of a kernel in the same module is the very string that its table holds.
  const Kernel* kernelNamed(const char* symbol) const;
  // Of a kernel whose code is deferred.
  using Entry = void (*)();
  Entry entryOf(const Kernel& kernel);
  bool hasKernelLike(const std::string& pattern) const;
  void noteLaunch(const Kernel& kernel) { launched_.insert(&kernel); }
  // The names of the program's own kernels that this process has not launched, in order.
  std::vector<std::string> unlaunched() const;
  const std::vector<const Outline*>& outlines() const { return outlines_; }
  // Whether all the modules that have kernels were built with -G.
  bool isDebuggable() const { return isDebuggable_; }
  const Variable* variableFor(const void* symbol);
  bool isFunction(const void* address) const { return functions_.contains(address); }
  std::uint32_t featuresOf(const Kernel& kernel) const {
    return kernel.features | ((kernel.features & kCallsUnknown) != 0 ? openFeatures_ : 0);
  }
  std::size_t largestFrame() const { return largestFrame_; }
  std::vector<Variable*> sharedOf(const Kernel& kernel) const;
  std::size_t staticSharedSize(const Kernel& kernel) const;

  // Gives the variables their first values, where they have not had them. A value may point into a later module.
  void initialise() {
    if (initialised_ != variables_.size()) initialiseRest();
  }
  void resetVariables(std::optional<std::uint32_t> device = std::nullopt);
  // Each device has variables of its own. Their addresses are this one's from now on.
  void select(std::uint32_t device) {
    if (device != selected_) switchTo(device);
    initialise();
  }

 private:
  struct Unselected {
    std::vector<Address> addresses;  // of the first so many variables
    std::size_t initialised = 0;
  };

  void place(Variable& variable);
  void switchTo(std::uint32_t device);
  void initialiseRest();
  void bindNow(const void* handle);

  Memory& memory_;
  std::unordered_map<const void*, const Kernel*> kernels_;
  std::unordered_map<const void*, const Variable*> symbols_;
  std::unordered_map<const void*, std::function<void()>> unbound_;
  std::multimap<std::string_view, const Kernel*> named_;
  std::set<const void*> functions_;
  std::vector<Variable*> variables_;
  std::size_t initialised_ = 0;
  std::uint32_t selected_ = 0;
  std::map<std::uint32_t, Unselected> unselected_;
  std::set<const Variable*> managedSet_;  // all devices share one of each, which has its first value once
  std::vector<Variable*> openShared_;
  std::uint32_t openFeatures_ = 0;
  std::size_t largestFrame_ = 0;
  std::set<const Kernel*> launched_;
  std::map<std::uint64_t, Entry> entries_;  // by digest
  std::vector<const Outline*> outlines_;
  bool isDebuggable_ = true;
};

}  // namespace heddle
