// Clang's errors that are none for nvcc. After most, its tree is whole, and it is enough to keep quiet. The rest ask
// for a second reading.
#include <clang/AST/ASTLambda.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>

#include <fstream>
#include <set>

#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

constexpr std::array<unsigned, 3> kHarmless{diag::err_switch_into_protected_scope,
                                            diag::err_missing_dependent_template_keyword,
                                            diag::err_pragma_attribute_no_pop_eof};
// Clang takes these for remarks, so that it goes on to make code. `Complaints` makes errors of those that are.
constexpr std::array<unsigned, 3> kDoubtful{diag::err_ref_bad_target, diag::err_cuda_extern_shared,
                                            diag::err_embedded_directive};

std::optional<Mend> mendFor(const Diagnostic& complaint) {
  switch (complaint.getID()) {
    case diag::err_typecheck_pointer_arith_void_type: return Mend::CountBytes;
    case diag::err_typecheck_ordered_comparison_of_pointer_and_zero: return Mend::CompareWithNull;
    case diag::err_variable_object_no_init: return Mend::ClearArray;
    case diag::err_bound_member_function:
    case diag::err_ovl_unresolvable:
    case diag::err_template_kw_missing: return Mend::NameTemplate;
    case diag::err_found_in_dependent_base: return Mend::NameThis;
    case diag::err_cuda_vla: return Mend::FoldExtent;
    case diag::err_typename_missing: return Mend::NameType;
    case diag::err_bad_reinterpret_cast_small_int: return Mend::ShortenPointer;
    default: return std::nullopt;
  }
}

// nvcc's pass for the host leaves out the device's code, which may use what only __CUDA_ARCH__ declares. Gives the
// outermost such function that is being read or instantiated, and whose body the host can do without.
const FunctionDecl* outermostOfDevice(const Sema& sema) {
  std::vector<const FunctionDecl*> open;
  for (const Sema::CodeSynthesisContext& step : sema.CodeSynthesisContexts) {
    if (step.Kind == Sema::CodeSynthesisContext::TemplateInstantiation)
      open.push_back(dyn_cast<FunctionDecl>(step.Entity));
  }
  open.push_back(sema.getCurFunctionDecl());
  for (const FunctionDecl* function : open) {
    if (function == nullptr || function->hasAttr<CUDAHostAttr>() || function->isConstexpr() ||
        !(function->hasAttr<CUDADeviceAttr>() || function->hasAttr<CUDAGlobalAttr>()) ||
        isa<CXXConstructorDecl>(function) || isLambdaCallOperator(function) ||
        function->getDeclaredReturnType()->getContainedAutoType() != nullptr)
      continue;
    const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
    return pattern != nullptr ? pattern : function;
  }
  return nullptr;
}

// All that is extern and shared is the dynamic shared memory, whose size the launch gives.
void makeDynamic(VarDecl& variable) {
  ASTContext& context = variable.getASTContext();
  variable.addAttr(CUDASharedAttr::CreateImplicit(context));
  if (const ArrayType* array = context.getAsArrayType(variable.getType())) {
    variable.setType(context.getIncompleteArrayType(array->getElementType(), ArraySizeModifier::Normal, 0));
    variable.setTypeSourceInfo(context.getTrivialTypeSourceInfo(variable.getType(), variable.getLocation()));
  }
}

class Complaints : public DiagnosticConsumer {
 public:
  Complaints(CompilerInstance& compiler, std::string fileOfMends)
      : compiler_(compiler), printer_(compiler.getDiagnostics().takeClient()), fileOfMends_(std::move(fileOfMends)) {}

  void BeginSourceFile(const LangOptions& options, const Preprocessor* source) override {
    printer_->BeginSourceFile(options, source);
  }
  void EndSourceFile() override {
    printer_->EndSourceFile();
    for (const std::string& cause : std::exchange(causes_, {})) llvm::errs() << "heddle: " << cause << '\n';
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& complaint) override {
    if (level != DiagnosticsEngine::Note) isQuiet_ = complaint.getID() == stop_ || forgives(complaint);
    if (isQuiet_) return;
    if (llvm::is_contained(kDoubtful, complaint.getID())) level = DiagnosticsEngine::Error;
    if (level >= DiagnosticsEngine::Error && compiler_.hasSema()) askForMends(complaint);
    if (std::string cause = level >= DiagnosticsEngine::Error ? explain(complaint) : ""; !cause.empty())
      causes_.insert(std::move(cause));
    DiagnosticConsumer::HandleDiagnostic(level, complaint);
    printer_->HandleDiagnostic(level, complaint);
  }

  // No code may be made of a tree that lacks an expression.
  void stopIfFailed() const {
    if (getNumErrors() != 0 && !compiler_.getDiagnostics().hasErrorOccurred()) compiler_.getDiagnostics().Report(stop_);
  }

 private:
  void askFor(Mend mend, SourceLocation place) const {
    std::ofstream(fileOfMends_, std::ios::app) << place.getRawEncoding() << ' ' << static_cast<unsigned>(mend) << '\n';
  }

  void askForMends(const Diagnostic& complaint) const {
    const Sema& sema = compiler_.getSema();
    const FunctionDecl* function = sema.getCurFunctionDecl();
    if (const std::optional<Mend> mend = mendFor(complaint)) {
      askFor(*mend, complaint.getLocation());
    } else if (complaint.getID() == diag::err_constexpr_local_var_non_literal_type) {
      // nvcc lets a template be constexpr although no instance of it can be.
      if (function == nullptr || !function->isTemplated()) return;
      for (const FunctionDecl* each : function->redecls()) askFor(Mend::DropConstexpr, each->getLocation());
    } else if (const FunctionDecl* device = compiler_.getLangOpts().CUDAIsDevice ? nullptr : outermostOfDevice(sema)) {
      askFor(Mend::EmptyBody, device->getLocation());
    }
  }

  bool forgives(const Diagnostic& complaint) const {
    switch (complaint.getID()) {
      // Clang gives most of these once it has parsed the file. Where it does so at once, it drops the expression.
      case diag::err_ref_bad_target:
        return compiler_.getLangOpts().CUDAIsDevice && compiler_.getSema().getCurFunctionDecl(true) == nullptr &&
               complaint.getRawArg(3) == static_cast<std::uint64_t>(CUDAFunctionTarget::HostDevice);
      case diag::err_cuda_extern_shared:
        makeDynamic(*cast<VarDecl>(std::bit_cast<NamedDecl*>(complaint.getRawArg(0))));
        return true;
      case diag::err_embedded_directive: return complaint.getArgStdStr(0) == "pragma";
      default: return false;
    }
  }

  CompilerInstance& compiler_;
  const std::unique_ptr<DiagnosticConsumer> printer_;
  const std::string fileOfMends_;
  const unsigned stop_ = compiler_.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Error, "stop");
  std::set<std::string> causes_;
  bool isQuiet_ = false;  // about the last complaint, and so about its notes
};

class BeforeCode : public ASTConsumer {
 public:
  explicit BeforeCode(const Complaints& complaints) : complaints_(complaints) {}

  bool HandleTopLevelDecl(DeclGroupRef /*group*/) override { return complaints_.stopIfFailed(), true; }
  void HandleTranslationUnit(ASTContext& /*context*/) override { complaints_.stopIfFailed(); }

 private:
  const Complaints& complaints_;
};

}  // namespace

// The same command gives each token the same number.
Mends mendsIn(const std::string& file) {
  Mends mends;
  std::ifstream lines(file);
  for (unsigned place = 0, mend = 0; lines >> place >> mend;)
    mends[SourceLocation::getFromRawEncoding(place)] = static_cast<Mend>(mend);
  return mends;
}

Consumer siftComplaints(CompilerInstance& compiler, const std::string& fileOfMends) {
  DiagnosticsEngine& engine = compiler.getDiagnostics();
  for (const unsigned id : kHarmless) engine.setSeverity(id, diag::Severity::Ignored, {});
#if LLVM_VERSION_MAJOR >= 22
  engine.setSeverity(diag::err_deduction_guide_target_attr, diag::Severity::Ignored, {});
#endif
  for (const unsigned id : kDoubtful) engine.setSeverity(id, diag::Severity::Remark, {});
  auto* complaints = new Complaints(compiler, fileOfMends);
  engine.setClient(complaints);
  return std::make_unique<BeforeCode>(*complaints);
}

}  // namespace heddle::front
