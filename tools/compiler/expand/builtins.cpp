#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <algorithm>

#include "base/command.h"
#include "expand/expand.h"
#include "ir/native.h"

using namespace llvm;

namespace heddle::lower {
namespace {

void rename(Function& function, const std::string& name) {
  // Inline PTX may have declared it already.
  function.replaceAllUsesWith(function.getParent()->getOrInsertFunction(name, function.getFunctionType()).getCallee());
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

// PTX can take the address of any parameter.
bool isFromPtx(const Function& kernel) {
  return kernel.getSubprogram() == nullptr || kernel.getSubprogram()->getUnit()->getProducer() == "heddle";
}

// A parameter passed by value becomes a local copy, which SROA can then take apart.
void copyParameters(Unit& unit, Function& function) {
  const auto kernel = find_if(unit.kernels, [&](const KernelInfo& known) { return known.function == &function; });
  for (Argument& argument : function.args()) {
    llvm::Type* type = argument.getParamByValType();
    if (kernel != unit.kernels.end()) {
      kernel->byValue.push_back(type);
      kernel->alignments.push_back(type != nullptr ? argument.getParamAlign().valueOrOne()
                                                   : function.getDataLayout().getABITypeAlign(argument.getType()));
    }
    argument.removeAttr(Attribute::NoAlias);
    if (type == nullptr) continue;
    argument.removeAttr(Attribute::ByVal);
    if (function.isDeclaration()) continue;
    Builder builder(&*function.getEntryBlock().begin());
    AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(copy);
    if (kernel != unit.kernels.end() && isFromPtx(function))
      copy->setMetadata(kGridConstantMark, MDNode::get(function.getContext(), {}));
    builder.SetCurrentDebugLocation(startOf(function));
    builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                         function.getDataLayout().getTypeAllocSize(type));
  }
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    for (unsigned i = 0; i < site->arg_size(); ++i) site->removeParamAttr(i, Attribute::ByVal);
  }
}

void markGridConstants(Function& function) {
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    StringRef text;
    if (site->getIntrinsicID() != Intrinsic::var_annotation || !getConstantStringInfo(site->getArgOperand(1), text) ||
        text != kGridConstantMark)
      continue;
    if (auto* variable = dyn_cast<AllocaInst>(site->getArgOperand(0)->stripPointerCasts()))
      variable->setMetadata(kGridConstantMark, MDNode::get(function.getContext(), {}));
    site->eraseFromParent();
  }
}

// Its body becomes the refusal, so that a call through a pointer is refused too.
void refuseHostCalls(Function& function) {
  const std::string name = demangle(GlobalValue::dropLLVMManglingEscape(function.getName()));
  function.deleteBody();
  function.setLinkage(GlobalValue::InternalLinkage);
  function.setSection("");
  function.setName("__host_function");
  Builder builder(BasicBlock::Create(function.getContext(), "", &function));
  builder.SetInsertPoint(builder.CreateUnreachable());
  const std::string feature = "a call of the host function " + name + " in device code";
  insertRefusal(builder, feature);
  refuseUses(function, feature);
}

}  // namespace

void resolveBuiltins(Unit& unit) {
  llvm::Module& module = unit.module;
  for (Function* function : to_vector(make_pointer_range(module))) {
    copyParameters(unit, *function);
    markGridConstants(*function);
    if (function->getSection() == kHostOnlySection) refuseHostCalls(*function);
  }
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
    llvm::Type* second = helper.contains("fill") ? static_cast<llvm::Type*>(types.getInt8Ty()) : types.getPtrTy();
    module.getOrInsertFunction(helper, types.getVoidTy(), types.getPtrTy(), second, types.getInt64Ty());
  }
  linkLibrary(unit, "intrinsics.bc");
  linkLibrary(unit, "libdevice.bc");
  for (const StringRef helper : kBulkHelpers) module.getFunction(helper)->setLinkage(GlobalValue::ExternalLinkage);
  for (Function* function : to_vector(make_pointer_range(module))) {
    StringRef name = function->getName();
    if (function->isDeclaration() && name.consume_front("__heddle_nvvm_"))
      refuseUses(*function, "the intrinsic " + name);
  }
}

}  // namespace heddle::lower
