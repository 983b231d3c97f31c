// For nvcc, spaces have no part in choosing a function, so decltype and std::invoke_result may name one of the other
// side. Clang leaves such a function out, unless the caller is one that the compiler has declared. So a caller passes
// for that while clang works on it. A function of its own side is still preferred, and a call that would run is still
// an error.
#include <clang/Sema/TemplateInstCallback.h>

#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

class Callers : public ASTConsumer, public ASTMutationListener {
 public:
  explicit Callers(CompilerInstance& compiler) : compiler_(compiler) {}

  ASTMutationListener* GetASTMutationListener() override { return this; }

  bool shouldSkipFunctionBody(Decl* declaration) override {
    if (!std::exchange(isListening_, true))
      compiler_.getSema().TemplateInstCallbacks.push_back(std::make_unique<Instantiations>(*this));
    // A template's calls are chosen when it is instantiated.
    if (FunctionDecl* function = declaration->getAsFunction(); function != nullptr && !function->isTemplated())
      disguise(*function, 0);
    return false;
  }

  // A specialisation starts with its template's marks.
  void AddedCXXTemplateSpecialization(const FunctionTemplateDecl* pattern, const FunctionDecl* made) override {
    const auto own = llvm::find_if(disguised_, [&](const Disguise& known) {
      return known.function->getCanonicalDecl() == pattern->getTemplatedDecl()->getCanonicalDecl();
    });
    if (own != disguised_.end()) disguised_.push_back({const_cast<FunctionDecl*>(made), own->hadSpace, own->depth});
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    const std::size_t depth = compiler_.getSema().CodeSynthesisContexts.size();
    restore([&](const Disguise& known) {
      return llvm::is_contained(group, known.function) || (depth == 0 && !compiler_.getSema().getCurFunctionDecl(true));
    });
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl* function) override {
    restore([&](const Disguise& known) { return known.function == function; });
  }

 private:
  struct Disguise {
    FunctionDecl* function;
    bool hadSpace;
    std::size_t depth;  // of instantiations
  };

  struct Instantiations : TemplateInstantiationCallback {
    using Step = Sema::CodeSynthesisContext;

    explicit Instantiations(Callers& callers) : callers(callers) {}
    void initialize(const Sema& /*sema*/) override {}
    void finalize(const Sema& /*sema*/) override {}
    void atTemplateBegin(const Sema& sema, const Step& step) override {
      if (FunctionDecl* function = callerOf(step)) callers.disguise(*function, sema.CodeSynthesisContexts.size());
    }
    void atTemplateEnd(const Sema& sema, const Step& step) override {
      if (callerOf(step) != nullptr)
        callers.restore([&](const Disguise& known) { return known.depth >= sema.CodeSynthesisContexts.size(); });
    }

    static FunctionDecl* callerOf(const Step& step) {
      // Clang turns a deduction into an instantiation while it declares the result.
      const bool choosesCalls = (step.Kind == Step::TemplateInstantiation && step.NumTemplateArgs == 0) ||
                                step.Kind == Step::DeducedTemplateArgumentSubstitution;
      return choosesCalls && step.Entity != nullptr ? step.Entity->getAsFunction() : nullptr;
    }

    Callers& callers;
  };

  // Without a mark, an implicit function would be one of both sides.
  void disguise(FunctionDecl& function, std::size_t depth) {
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    const bool isSpecial = method != nullptr && (isa<CXXConstructorDecl, CXXDestructorDecl>(method) ||
                                                 method->getOverloadedOperator() == OO_Equal);
    if (function.isImplicit() || isSpecial ||
        compiler_.getSema().CUDA().IdentifyTarget(&function) == CUDAFunctionTarget::HostDevice)
      return;
    const bool hasSpace =
        function.hasAttr<CUDAHostAttr>() || function.hasAttr<CUDADeviceAttr>() || function.hasAttr<CUDAGlobalAttr>();
    if (!hasSpace) function.addAttr(CUDAHostAttr::Create(function.getASTContext()));
    function.setImplicit(true);
    disguised_.push_back({&function, hasSpace, depth});
  }

  void restore(llvm::function_ref<bool(const Disguise&)> isOver) {
    std::erase_if(disguised_, [&](const Disguise& known) {
      if (!isOver(known)) return false;
      if (!known.hadSpace) known.function->dropAttr<CUDAHostAttr>();
      return known.function->setImplicit(false), true;
    });
  }

  CompilerInstance& compiler_;
  std::vector<Disguise> disguised_;
  bool isListening_ = false;
};

}  // namespace

Consumer allowUnevaluatedCalls(CompilerInstance& compiler) { return std::make_unique<Callers>(compiler); }

}  // namespace heddle::front
