// Brings each kernel to the form that is instrumented: builtins resolved, calls inlined, and locals in registers.
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <algorithm>

#include "lower/lowering.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr std::array kBulkHelpers{"copy_words", "copy_bytes", "copy_any", "fill_words",
                                  "fill_bytes", "fill_any",   "move"};
constexpr std::uint64_t kLargestUnrolledCopy = 64;
constexpr unsigned kLargestInlinedCaller = 50000;

void rename(Function& function, const std::string& name) {
  Function* replacement =
      Function::Create(function.getFunctionType(), GlobalValue::ExternalLinkage, name, function.getParent());
  function.replaceAllUsesWith(replacement);
  function.eraseFromParent();
}

void refuseUses(Function& function, const Twine& feature) {
  for (User* user : to_vector(function.users())) {
    auto* site = dyn_cast<CallInst>(user);
    if (site == nullptr) continue;
    Builder builder(site);
    insertRefusal(builder, feature);
    if (!site->getType()->isVoidTy()) site->replaceAllUsesWith(Constant::getNullValue(site->getType()));
    site->eraseFromParent();
  }
}

// A parameter passed by value becomes a local copy, which SROA can then take apart.
void copyParameters(Unit& unit, Function& function) {
  const auto kernel = find_if(unit.kernels, [&](const KernelInfo& known) { return known.function == &function; });
  for (Argument& argument : function.args()) {
    llvm::Type* type = argument.getParamByValType();
    if (kernel != unit.kernels.end()) kernel->byValue.push_back(type);
    argument.removeAttr(Attribute::NoAlias);
    if (type == nullptr) continue;
    argument.removeAttr(Attribute::ByVal);
    if (function.isDeclaration()) continue;
    Builder builder(&*function.getEntryBlock().begin());
    AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(copy);
    if (DISubprogram* scope = function.getSubprogram())
      builder.SetCurrentDebugLocation(DILocation::get(function.getContext(), scope->getLine(), 0, scope));
    builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                         function.getDataLayout().getTypeAllocSize(type));
  }
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    for (unsigned i = 0; i < site->arg_size(); ++i) site->removeParamAttr(i, Attribute::ByVal);
  }
}

void inlineCall(CallInst& site) {
  InlineFunctionInfo info;
  InlineFunction(site, info, false, nullptr, false);
}

// Callees come first, so each is flat by the time it is inlined.
void inlineAll(llvm::Module& module) {
  std::vector<Function*> order;
  SmallPtrSet<Function*, 8> recursive;
  CallGraph graph(module);
  for (Function& function : module) graph.getExternalCallingNode()->addCalledFunction(nullptr, graph[&function]);
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    for (const CallGraphNode* node : *component) {
      if (node->getFunction() == nullptr) continue;
      order.push_back(node->getFunction());
      if (component.hasCycle()) recursive.insert(node->getFunction());
    }
  }
  for (Function* function : order) {
    unsigned size = 0;
    for (CallInst* site : instructionsOf<CallInst>(*function)) {
      Function* callee = site->getCalledFunction();
      if (callee == nullptr || callee->isDeclaration() || recursive.contains(callee)) continue;
      const unsigned own = callee->getInstructionCount();
      if (size + own > kLargestInlinedCaller && own > 500 && !callee->hasFnAttribute(Attribute::AlwaysInline)) continue;
      size += own;
      inlineCall(*site);
    }
  }
}

void expandBulk(MemIntrinsic& bulk) {
  Builder builder(&bulk);
  auto* copy = dyn_cast<MemTransferInst>(&bulk);
  const auto* length = dyn_cast<ConstantInt>(bulk.getLength());
  const Align toAlignment = bulk.getDestAlign().valueOrOne();
  const Align fromAlignment = copy != nullptr ? copy->getSourceAlign().valueOrOne() : toAlignment;
  const std::uint64_t unit = std::min({toAlignment.value(), fromAlignment.value(), std::uint64_t{16}});
  if (length != nullptr && !isa<MemMoveInst>(bulk) &&
      length->getZExtValue() <= std::min(kLargestUnrolledCopy, 16 * unit)) {
    for (std::uint64_t done = 0, size = 0; done < length->getZExtValue(); done += size) {
      size = std::min(unit, bit_floor(length->getZExtValue() - done));
      IntegerType* type = builder.getIntNTy(8 * size);
      const auto at = [&](Value* base) { return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, done); };
      Value* value = copy != nullptr
                         ? builder.CreateAlignedLoad(type, at(copy->getRawSource()), Align(size), bulk.isVolatile())
                         : builder.CreateMul(builder.CreateZExt(bulk.getArgOperand(1), type),
                                             builder.getInt(APInt::getSplat(8 * size, APInt(8, 1))));
      builder.CreateAlignedStore(value, at(bulk.getRawDest()), Align(size), bulk.isVolatile());
    }
  } else {
    const bool words = unit >= 4 && length != nullptr && length->getZExtValue() % 4 == 0;
    const std::string helper = isa<MemMoveInst>(bulk)
                                   ? "move"
                                   : std::string(copy != nullptr ? "copy_" : "fill_") +
                                         (words                                                  ? "words"
                                          : length != nullptr && length->getZExtValue() % 4 != 0 ? "bytes"
                                                                                                 : "any");
    inlineCall(*call(builder, "__heddle_" + helper, builder.getVoidTy(),
                     {bulk.getRawDest(), bulk.getArgOperand(1), bulk.getLength()}));
  }
  bulk.eraseFromParent();
}

// Leaves no access of a whole struct, or of more than 16 bytes.
void splitAccess(Instruction& access) {
  llvm::Type* type = getLoadStoreType(&access);
  const DataLayout& layout = access.getDataLayout();
  auto* vector = dyn_cast<FixedVectorType>(type);
  if (!type->isAggregateType() && (vector == nullptr || layout.getTypeStoreSize(type) <= 16)) return;
  Builder builder(&access);
  const unsigned count = vector != nullptr    ? vector->getNumElements()
                         : type->isStructTy() ? type->getStructNumElements()
                                              : type->getArrayNumElements();
  Value* whole = Constant::getNullValue(type);
  for (unsigned i = 0; i < count; ++i) {
    llvm::Type* part = GetElementPtrInst::getTypeAtIndex(type, i);
    const std::uint64_t offset = layout.getIndexedOffsetInType(type, {builder.getInt32(0), builder.getInt32(i)});
    Value* address = builder.CreateConstGEP1_64(builder.getInt8Ty(), getLoadStorePointerOperand(&access), offset);
    const Align alignment = commonAlignment(getLoadStoreAlignment(&access), offset);
    Instruction* piece = nullptr;
    if (isa<StoreInst>(access)) {
      Value* value = access.getOperand(0);
      piece = builder.CreateAlignedStore(
          vector != nullptr ? builder.CreateExtractElement(value, i) : builder.CreateExtractValue(value, i), address,
          alignment, access.isVolatile());
    } else {
      piece = builder.CreateAlignedLoad(part, address, alignment, access.isVolatile());
      whole =
          vector != nullptr ? builder.CreateInsertElement(whole, piece, i) : builder.CreateInsertValue(whole, piece, i);
    }
    splitAccess(*piece);
  }
  if (isa<LoadInst>(access)) access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

}  // namespace

void resolveBuiltins(Unit& unit) {
  llvm::Module& module = unit.module;
  for (Function& function : module) copyParameters(unit, function);
  for (Function* function : to_vector(make_pointer_range(module))) {
    std::string name = function->getName().str();
    if (!function->isDeclaration()) continue;
    std::ranges::replace(name, '.', '_');
    if (name.starts_with("llvm_nvvm_") || name == "llvm_trap") rename(*function, "__heddle_" + name.substr(5));
    if (name == "malloc" || name == "free") rename(*function, "__heddle_" + name);
    if (name == "__assertfail" || name == "__cxa_pure_virtual") rename(*function, "__heddle" + name.substr(1));
  }

  Builder types(module.getContext());
  for (const StringRef helper : kBulkHelpers) {
    llvm::Type* second = helper.starts_with("fill") ? static_cast<llvm::Type*>(types.getInt8Ty()) : types.getPtrTy();
    module.getOrInsertFunction(("__heddle_" + helper).str(), types.getVoidTy(), types.getPtrTy(), second,
                               types.getInt64Ty());
  }
  linkLibrary(unit, "intrinsics.bc");
  linkLibrary(unit, "libdevice.bc");
  for (const StringRef helper : kBulkHelpers)
    module.getFunction(("__heddle_" + helper).str())->setLinkage(GlobalValue::ExternalLinkage);
  for (Function* function : to_vector(make_pointer_range(module))) {
    StringRef name = function->getName();
    if (function->isDeclaration() && name.consume_front("__heddle_nvvm_"))
      refuseUses(*function, "the intrinsic " + name);
  }
}

void flatten(Unit& unit) {
  llvm::Module& module = unit.module;

  const char* tidy = "function(sroa<modify-cfg>,instsimplify),globaldce";
  runPasses(module, "function(sroa<modify-cfg>)");
  inlineAll(module);
  runPasses(module, tidy);
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    removeUnreachableBlocks(function);
    if (GlobalVariable* carry = module.getNamedGlobal(kCarryFlag)) {
      Value* own = Builder(&function.getEntryBlock().front()).CreateAlloca(carry->getValueType());
      carry->replaceUsesWithIf(
          own, [&](const Use& use) { return cast<Instruction>(use.getUser())->getFunction() == &function; });
    }
    // Expanding a copy may split the entry block, and the variables must stay in it.
    for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
      Instruction* first = &function.getEntryBlock().front();
      if (variable->isStaticAlloca() && variable != first) variable->moveBefore(first);
    }
    for (MemIntrinsic* bulk : instructionsOf<MemIntrinsic>(function)) expandBulk(*bulk);
    for (Instruction* instruction : instructionsOf(function)) {
      if (isa<LoadInst, StoreInst>(instruction)) {
        splitAccess(*instruction);
      } else if (instruction->isLifetimeStartOrEnd() || isa<AssumeInst, NoAliasScopeDeclInst>(instruction)) {
        instruction->eraseFromParent();
      }
    }
  }
  for (const StringRef helper : kBulkHelpers)
    module.getFunction(("__heddle_" + helper).str())->setLinkage(GlobalValue::InternalLinkage);
  runPasses(module, tidy);
  removeFromUsedLists(module, [](Constant*) { return true; });
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (variable.getName().starts_with("llvm.")) {
      variable.eraseFromParent();
    } else {
      convertUsersOfConstantsToInstructions({&variable});
      unit.variables.push_back(&variable);
    }
  }
  for (Function& function : module) {
    if (!function.isIntrinsic() && function.hasAddressTaken()) unit.addressTaken.push_back(&function);
    if (function.isDeclaration()) continue;
    removeUnreachableBlocks(function);
    unit.functions.push_back(&function);
  }
}

}  // namespace heddle::lower
