// A plugin for clang's front end, which lets pass what nvcc takes: a case label after an initialised
// variable, a deduction guide for one side, and a __host__ __device__ function that calls a host function.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Sema/Sema.h>

#include "base/command.h"

using namespace clang;

namespace {

// Clang gives most complaints about the wrong side after it has parsed the file, and its tree is then whole. But where
// it complains at once, it drops the expression, so that must stay an error.
class Complaints : public DiagnosticConsumer {
 public:
  explicit Complaints(CompilerInstance& compiler)
      : compiler_(compiler), printer_(compiler.getDiagnostics().takeClient()) {}

  void BeginSourceFile(const LangOptions& options, const Preprocessor* source) override {
    printer_->BeginSourceFile(options, source);
  }
  void EndSourceFile() override { printer_->EndSourceFile(); }
  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level != DiagnosticsEngine::Note) {
      const bool wrongSide = diagnostic.getID() == diag::err_ref_bad_target;
      forgiving_ = wrongSide && compiler_.getSema().getCurFunctionDecl(true) == nullptr;
      if (wrongSide) level = DiagnosticsEngine::Error;
    }
    if (forgiving_) return;
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    printer_->HandleDiagnostic(level, diagnostic);
  }

 private:
  CompilerInstance& compiler_;
  std::unique_ptr<DiagnosticConsumer> printer_;
  bool forgiving_ = false;  // the last complaint, and so its notes
};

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
    if (function != nullptr && !function->isInlined() && function->hasAttr<CUDAHostAttr>())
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
    if (function == nullptr || function->isImplicit() || !function->isUserProvided() ||
        function->hasAttr<CUDAGlobalAttr>() || function->hasAttr<CUDADeviceAttr>())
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

class Lenience : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    DiagnosticsEngine& engine = compiler.getDiagnostics();
    engine.setSeverity(diag::err_switch_into_protected_scope, diag::Severity::Ignored, {});
#if LLVM_VERSION_MAJOR >= 22
    engine.setSeverity(diag::err_deduction_guide_target_attr, diag::Severity::Ignored, {});
#endif
    if (!compiler.getLangOpts().CUDAIsDevice) return std::make_unique<ASTConsumer>();
    engine.setSeverity(diag::err_ref_bad_target, diag::Severity::Remark, {});
    engine.setClient(new Complaints(compiler));
    compiler.getFrontendOpts().SkipFunctionBodies = true;  // so that clang asks about each
    return std::make_unique<HostFunctions>();
  }
  bool ParseArgs(const CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<Lenience> kRegistration("heddle-lenience", "takes what nvcc takes");

}  // namespace
