// What host code tells the runtime of its variables, and of the statuses that it drops.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// The name of a function that may be CUDA's, or of a template of its headers. Otherwise it is empty.
std::string cudaNameOf(const CallBase& site) {
  const Function* callee = site.getCalledFunction();
  if (callee == nullptr) return {};
  StringRef name = callee->getName();
  if (callee->isDeclaration()) return name.starts_with("cu") ? name.str() : "";
  std::size_t length = 0;
  return inLibrary(startOf(*callee)) && (name.consume_front("_ZL") || name.consume_front("_Z")) &&
                 !name.consumeInteger(10, length) && name.starts_with("cuda")
             ? name.take_front(length).str()
             : "";
}

// A smaller one is mostly padding, or a string's own few characters.
bool holdsArray(const DataLayout& layout, llvm::Type* type) {
  return type->isArrayTy() ? layout.getTypeAllocSize(type) >= 16
                           : type->isStructTy() &&
                                 any_of(type->subtypes(), [&](llvm::Type* part) { return holdsArray(layout, part); });
}

SmallVector<Instruction*> markersOf(AllocaInst& variable, Intrinsic::ID kind) {
  SmallVector<Instruction*> markers;
  for (User* user : variable.users()) {
    if (auto* marker = dyn_cast<IntrinsicInst>(user); marker != nullptr && marker->getIntrinsicID() == kind)
      markers.push_back(marker);
  }
  return markers;
}

Function* functionThatCalls(llvm::Module& module, Constant* table, std::uint64_t count) {
  Function* function = Function::Create(FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false),
                                        GlobalValue::InternalLinkage, "__heddle_globals", module);
  Builder builder(BasicBlock::Create(module.getContext(), "", function));
  call(builder, Hook::sim_host_globals_, {table, builder.getInt64(count)});
  builder.CreateRetVoid();
  return function;
}

}  // namespace

bool isReachable(const AllocaInst& variable) {
  return any_of(variable.users(), [&](const User* user) {
    return getLoadStorePointerOperand(user) != &variable && !cast<Instruction>(user)->isLifetimeStartOrEnd();
  });
}

SmallVector<Instruction*> startsOf(AllocaInst& variable) {
  SmallVector<Instruction*> starts = markersOf(variable, Intrinsic::lifetime_start);
  for (Instruction*& start : starts) start = start->getNextNode();
  if (!starts.empty()) return starts;
  Instruction* next = variable.getNextNode();
  while (isa<AllocaInst>(next)) next = next->getNextNode();
  return {next};
}

// Each costs two calls, so they are the arrays that a call may be given, and whatever a call of CUDA's is given.
void announceLocals(Function& function) {
  SmallSetVector<AllocaInst*, 4> variables;
  for (Instruction* user : instructionsOf(function)) {
    const auto* site = dyn_cast<CallBase>(user);
    if (site != nullptr ? isa<IntrinsicInst>(site) : !isa<StoreInst>(user)) continue;
    for (Value* operand : site != nullptr ? site->args() : make_range(user->op_begin(), user->op_begin() + 1)) {
      auto* variable = operand->getType()->isPointerTy() ? dyn_cast<AllocaInst>(getUnderlyingObject(operand)) : nullptr;
      if (variable != nullptr && variable->isStaticAlloca() && allocatedSize(*variable) != 0 &&
          (variable->getAllocatedType()->isArrayTy() ||
           holdsArray(function.getDataLayout(), variable->getAllocatedType()) ||
           (site != nullptr && StringRef(cudaNameOf(*site)).contains("Memcpy"))))
        variables.insert(variable);
    }
  }
  if (variables.empty() || function.isPresplitCoroutine()) return;
  const std::vector<Instruction*> all = instructionsOf(function);
  for (AllocaInst* variable : variables) {
    const auto announce = [&](Instruction* before, std::uint64_t size) {
      Builder builder(before);
      call(builder, Hook::sim_host_local_, {bitsOf(builder, variable), builder.getInt64(size)});
    };
    SmallVector<Instruction*> ends = markersOf(*variable, Intrinsic::lifetime_end);
    if (ends.empty())
      copy_if(all, std::back_inserter(ends), [](const Instruction* one) {
        return isa<ReturnInst, ResumeInst>(one) && one->getParent()->getTerminatingMustTailCall() == nullptr;
      });
    for (Instruction* start : startsOf(*variable)) announce(start, allocatedSize(*variable));
    for (Instruction* end : ends) announce(end, 0);
  }
  function.addFnAttr("frame-pointer", "all");
}

void announceGlobals(llvm::Module& module) {
  std::vector<Constant*> fields;
  for (GlobalVariable& variable : module.globals()) {
    // The linker may lay those of a section end to end, as one array, or choose another definition of a weak one.
    const StringRef name = variable.getName();
    if (variable.isDeclarationForLinker() || variable.isThreadLocal() || variable.hasSection() ||
        variable.isInterposable() || variable.getAddressSpace() != 0 || variable.hasGlobalUnnamedAddr() ||
        (variable.hasComdat() && variable.hasLocalLinkage()) || name.starts_with("llvm.") || name.starts_with("__") ||
        name.starts_with("_ZT") || name.starts_with("_ZG") || variable.hasPrivateLinkage() ||
        name.starts_with("_ZStL") || variable.getValueType()->isPointerTy())
      continue;
    append_range(fields,
                 std::array<Constant*, 2>{
                     &variable, ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()),
                                                 module.getDataLayout().getTypeAllocSize(variable.getValueType()))});
  }
  if (fields.empty()) return;
  Constant* value = ConstantStruct::getAnon(fields);
  auto* table = new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value);
  appendToGlobalCtors(module, functionThatCalls(module, table, fields.size() / 2), 101);
  appendToGlobalDtors(module, functionThatCalls(module, table, 0), 101);
}

void announceIgnored(Function& function) {
  for (CallBase* site : instructionsOf<CallBase>(function)) {
    if (!site->getType()->isIntegerTy(32) || site->isMustTailCall()) continue;
    const std::string name = cudaNameOf(*site);
    // A library's own calls may be meant to fail.
    if (name.empty() || StringRef(name).ends_with("LastError") || inLibrary(site->getDebugLoc()) ||
        function.getName().contains("__device_stub__") || !isIgnored(*site))
      continue;
    Builder builder(placeAfter(*site));
    builder.SetCurrentDebugLocation(site->getDebugLoc());
    Function* callee = site->getCalledFunction();
    call(builder, Hook::sim_host_ignores_,
         {site, builder.CreateGlobalString(name),
          callee->isDeclaration() ? callee : Constant::getNullValue(builder.getPtrTy())})
        ->addFnAttr(Attribute::NoMerge);
  }
}

}  // namespace heddle::lower
