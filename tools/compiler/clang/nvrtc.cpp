// Refuses in a program's own file what NVRTC would: host code, and the host's headers.
#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

// The main file only includes the program's.
bool isInProgram(const SourceManager& sources, SourceLocation place) {
  place = sources.getExpansionLoc(place);
  const SourceLocation include = sources.getIncludeLoc(sources.getFileID(place));
  return include.isValid() && sources.isWrittenInMainFile(include) && !sources.isInSystemHeader(place);
}

template <unsigned Size>
DiagnosticBuilder complain(CompilerInstance& compiler, SourceLocation place, const char (&message)[Size]) {
  DiagnosticsEngine& engine = compiler.getDiagnostics();
  return engine.Report(place, engine.getCustomDiagID(DiagnosticsEngine::Error, message));
}

class HostCode : public ASTConsumer {
 public:
  explicit HostCode(CompilerInstance& compiler) : compiler_(compiler) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (const Decl* declaration : group) inspect(*declaration);
    return true;
  }

 private:
  static bool isOnDevice(const Decl& declaration) {
    return llvm::any_of(declaration.attrs(), [](const Attr* mark) {
      return !mark->isImplicit() &&
             isa<CUDADeviceAttr, CUDAGlobalAttr, CUDASharedAttr, CUDAConstantAttr, HIPManagedAttr>(mark);
    });
  }

  void inspect(const Decl& declaration) {
    if (declaration.isImplicit() || !isInProgram(compiler_.getSourceManager(), declaration.getLocation())) return;
    if (const auto* pattern = dyn_cast<TemplateDecl>(&declaration)) {
      if (pattern->getTemplatedDecl() != nullptr && !isa<VarTemplateDecl>(pattern))
        inspect(*pattern->getTemplatedDecl());
    } else if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
      if (!isOnDevice(*function) && !function->isDefaulted() && !function->isDeleted() &&
          !function->isTemplateInstantiation() && !isa<CXXDeductionGuideDecl>(function))
        complain(compiler_, function->getLocation(),
                 "NVRTC takes no host function: mark it __device__, or pass -default-device");
    } else if (const auto* variable = dyn_cast<VarDecl>(&declaration)) {
      if (!isOnDevice(*variable) && !variable->getType().isConstQualified() && !variable->isStaticDataMember() &&
          !variable->getType()->isArrayType())
        complain(compiler_, variable->getLocation(),
                 "NVRTC takes no host variable: mark it __device__, or pass -default-device");
    } else if (const auto* scope = dyn_cast<DeclContext>(&declaration)) {
      for (const Decl* inner : scope->decls()) inspect(*inner);
    }
  }

  CompilerInstance& compiler_;
};

class HostHeaders : public PPCallbacks {
 public:
  HostHeaders(CompilerInstance& compiler, std::vector<std::string> folders)
      : compiler_(compiler), folders_(std::move(folders)) {}

  void InclusionDirective(SourceLocation place, const Token& /*directive*/, StringRef name, bool /*isAngled*/,
                          CharSourceRange /*range*/, OptionalFileEntryRef file, StringRef folder,
                          StringRef /*relative*/, const clang::Module* /*module*/, bool /*isImported*/,
                          SrcMgr::CharacteristicKind kind) override {
    const auto has = [&](const Twine& parent, StringRef own) { return llvm::sys::fs::exists(parent + "/" + own); };
    // heddle's own headers, and CCCL's, stand for a toolkit's.
    if (!file || !SrcMgr::isSystem(kind) || !isInProgram(compiler_.getSourceManager(), place) ||
        has(folder, "cuda_runtime.h") || has(folder, "cuda/std") ||
        llvm::any_of(folders_, [&](const std::string& given) { return has(given, name); }))
      return;
    complain(compiler_, place, "NVRTC cannot open '%0', which is the host's header") << name;
  }

 private:
  CompilerInstance& compiler_;
  std::vector<std::string> folders_;
};

// With -default-device, the program's functions are the device's. Those of the C++ library stay what they are.
class AllDevice : public PPCallbacks {
 public:
  explicit AllDevice(CompilerInstance& compiler) : compiler_(compiler) {}

  void FileChanged(SourceLocation place, FileChangeReason /*reason*/, SrcMgr::CharacteristicKind kind,
                   FileID /*previous*/) override {
    hasBegun_ = hasBegun_ || isInProgram(compiler_.getSourceManager(), place);
    const bool forces = hasBegun_ && !SrcMgr::isSystem(kind);
    if (forces == std::exchange(isForcing_, forces)) return;
    SemaCUDA& rules = compiler_.getSema().CUDA();
    forces ? rules.PushForceHostDevice() : void(rules.PopForceHostDevice());
  }

 private:
  CompilerInstance& compiler_;
  bool hasBegun_ = false;
  bool isForcing_ = false;
};

}  // namespace

Consumer actAsNvrtc(CompilerInstance& compiler, std::vector<std::string> folders, bool isAllDevice) {
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<HostHeaders>(compiler, std::move(folders)));
  if (!isAllDevice) return std::make_unique<HostCode>(compiler);
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<AllDevice>(compiler));
  return std::make_unique<ASTConsumer>();
}

}  // namespace heddle::front
