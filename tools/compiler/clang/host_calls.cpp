// nvcc lets a __host__ __device__ function call a host function, with a warning. Here that call is refused if it is
// made.
#include "base/command.h"
#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

AsmLabelAttr* labelled(ASTContext& context, StringRef symbol) {
#if LLVM_VERSION_MAJOR >= 22
  return AsmLabelAttr::CreateImplicit(context, symbol);
#else
  return AsmLabelAttr::CreateImplicit(context, symbol, true);
#endif
}

// Marks the host functions that the device's pass uses. heddle-lower makes refusals of their calls.
class HostFunctions : public ASTConsumer, public ASTMutationListener {
 public:
  // While its body is parsed, a function of both sides passes for inline, so that complaints about it come later.
  bool shouldSkipFunctionBody(Decl* declaration) override {
    auto* function = dyn_cast<FunctionDecl>(declaration);
    if (function != nullptr && !function->isInlined() && function->hasAttr<CUDAHostAttr>() &&
        function->hasAttr<CUDADeviceAttr>())
      disguised_.emplace_back(function)->setImplicitlyInline(true);
    return false;
  }
  bool HandleTopLevelDecl(DeclGroupRef /*group*/) override {
    for (FunctionDecl* function : std::exchange(disguised_, {})) function->setImplicitlyInline(false);
    return true;
  }

  ASTMutationListener* GetASTMutationListener() override { return this; }

  void DeclarationMarkedUsed(const Decl* declaration) override {
    const auto* function = dyn_cast<FunctionDecl>(declaration);
    if (function == nullptr || (function->isImplicit() && !function->hasAttr<CUDAHostAttr>()) ||
        !function->isUserProvided() || function->hasAttr<CUDAGlobalAttr>() || function->hasAttr<CUDADeviceAttr>())
      return;
    ASTContext& context = function->getASTContext();
    for (FunctionDecl* each : function->redecls()) {
      each->dropAttr<SectionAttr>();
      each->addAttr(SectionAttr::CreateImplicit(context, heddle::kHostOnlySection));
      // The device may have a function of the same symbol.
      if (each->isExternC()) each->addAttr(labelled(context, each->getNameAsString() + "()"));
      marked_.push_back(each);
    }
  }
  // Clang would emit those that are defined inside their class, whichever side they are for.
  void HandleTranslationUnit(ASTContext& context) override {
    for (FunctionDecl* function : marked_) {
      if (function->doesThisDeclarationHaveABody() && !function->isConstexpr())
        function->setBody(CompoundStmt::Create(context, {}, {}, function->getLocation(), function->getLocation()));
    }
  }

 private:
  std::vector<FunctionDecl*> disguised_;
  std::vector<FunctionDecl*> marked_;
};

}  // namespace

Consumer markHostCalls() { return std::make_unique<HostFunctions>(); }

}  // namespace heddle::front
