#include "ir/hooks.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace heddle::lower {
namespace {

template <class T>
llvm::Type* typeFor(Builder& builder) {
  if constexpr (std::is_void_v<T>) {
    return builder.getVoidTy();
  } else if constexpr (std::is_pointer_v<T>) {
    return builder.getPtrTy();
  } else if constexpr (std::is_same_v<T, double>) {
    return builder.getDoubleTy();
  } else {
    return builder.getIntNTy(std::is_same_v<T, bool> ? 1 : 8 * sizeof(T));
  }
}

template <class Result, class... Parameters>
FunctionType* signatureOf(Builder& builder, Result (* /*function*/)(Parameters...)) {
  return FunctionType::get(typeFor<Result>(builder), {typeFor<Parameters>(builder)...}, false);
}

// Whether the user's own code calls for a bulk copy by name, as against a library that chooses one.
bool isAskedFor(const DILocation* at) {
  while (at != nullptr && at->getInlinedAt() != nullptr && inLibrary(at->getInlinedAt())) at = at->getInlinedAt();
  const StringRef name =
      at != nullptr && at->getInlinedAt() != nullptr ? at->getScope()->getSubprogram()->getName() : "";
  return name.starts_with("cp_async_bulk") || name.starts_with("memcpy_async_tx");
}

struct Row {
  StringRef name;
  std::uint32_t traits;
  FunctionType* (*signature)(Builder&);
};

#define HEDDLE_ROW(name, result, parameters, traits) \
  Row{"__heddle_" #name, traits, [](Builder& builder) { return signatureOf(builder, decltype(&__heddle_##name){}); }},
constexpr std::array kRows{__HEDDLE_HOOKS(HEDDLE_ROW) Row{"", 0, nullptr}};

}  // namespace

Hook hookNamed(StringRef name) {
  static const StringMap<Hook> byName = [] {
    StringMap<Hook> all;
    for (const auto [index, row] : enumerate(kRows)) all[row.name] = static_cast<Hook>(index);
    return all;
  }();
  const auto entry = name.starts_with("__heddle_") ? byName.find(name) : byName.end();
  return entry != byName.end() ? entry->second : Hook::None;
}

std::uint32_t traitsOf(Hook hook) { return kRows[static_cast<unsigned>(hook)].traits; }

CallInst* call(Builder& builder, Hook hook, ArrayRef<Value*> arguments) {
  const Row& row = kRows[static_cast<unsigned>(hook)];
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(row.name, row.signature(builder));
  cast<Function>(callee.getCallee())->setDoesNotThrow();
  return call(builder, row.name, nullptr, arguments);
}

CallInst* insertRefusal(Builder& builder, const Twine& feature) {
  return call(builder, Hook::refuse_, builder.CreateGlobalString(feature.str()));
}

Value* addressOperand(Instruction& access) {
  return isAtomicCall(&access) ? access.getOperand(kAtomicAddress) : getLoadStorePointerOperand(&access);
}

bool isBuiltIn(StringRef name) {
  return name.starts_with("llvm.") || name.starts_with("__nv_") || name.starts_with("__heddle_");
}

bool isMathCall(const Value* value) {
  return calleeName(value).starts_with("llvm.") || calleeName(value).starts_with("__nv_");
}

bool callsProgram(const Instruction& instruction) {
  const StringRef name = calleeName(&instruction);
  if (!isa<CallInst>(instruction) || name == "vprintf") return false;
  const Function* callee = cast<CallInst>(instruction).getCalledFunction();
  return (callee != nullptr && !callee->isDeclaration()) || !isBuiltIn(name);
}

std::uint32_t featuresOfCall(const CallInst& site) {
  const Hook hook = hookOf(&site);
  if (hook == Hook::atomic_) return constantOperand<Order>(site, kAtomicOrder) == Order::Relaxed ? 0U : kOrdersAnything;
  if (hook == Hook::sim_library_copy_)
    return isAskedFor(site.getDebugLoc()) ? kUsesBulkCopies : kUsesAsyncCopies | kHasLibraryCopies;
  if (hook != Hook::sim_warp_) return traitsOf(hook) & kFeatureMask;
  const std::optional<WarpOp> op = constantOperand<WarpOp>(site, 1);
  return kUsesWarpOps | (!op || op >= WarpOp::BarrierSync ? kOrdersAnything : op == WarpOp::Sync ? kOrdersWarps : 0U);
}

bool marksUnset(const Value* value) {
  const auto* fill = dyn_cast<MemSetInst>(value);
  return fill != nullptr && hookOf(fill->getValue()) == Hook::unset_;
}

}  // namespace heddle::lower
