// Declarations that mean more to nvcc than to clang. An attribute that a pragma puts on each one lets this see it
// before clang compares it with earlier ones, or gives it a first value.
#include <clang/Sema/ParsedAttr.h>

#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

struct Spaces {
  bool host;
  bool device;

  bool operator==(const Spaces&) const = default;
};

// Clang makes a constexpr function one of both sides later on.
Spaces spacesOf(const FunctionDecl& function) {
  const bool onDevice = function.hasAttr<CUDADeviceAttr>();
  const bool onHost = function.hasAttr<CUDAHostAttr>();
  return {onHost || !onDevice, onDevice || (!onHost && function.isConstexpr())};
}

void addSpaces(FunctionDecl& function, Spaces spaces) {
  ASTContext& context = function.getASTContext();
  if (spaces.host && !function.hasAttr<CUDAHostAttr>()) function.addAttr(CUDAHostAttr::Create(context));
  if (spaces.device && !function.hasAttr<CUDADeviceAttr>()) function.addAttr(CUDADeviceAttr::Create(context));
}

bool isSpecialisation(const FunctionDecl& function) {
  const unsigned lists = function.getNumTemplateParameterLists();
  return lists != 0 && function.getTemplateParameterList(lists - 1)->empty();
}

// For nvcc, a function has the spaces of all its declarations. For clang they declare different functions, which
// headers that were written for clang rely on. So those stay apart that clang can keep apart.
void joinSpaces(Sema& sema, FunctionDecl& function) {
  if (function.hasAttr<CUDAGlobalAttr>() || !function.getDeclName()) return;
  const Spaces own = spacesOf(function);
  FunctionDecl* earlier = nullptr;
  for (NamedDecl* found : function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName())) {
    FunctionDecl* other = found->getAsFunction();
    if (other == nullptr || other->isImplicit() || other->hasAttr<CUDAGlobalAttr>()) continue;
    const bool isItsTemplate = isSpecialisation(function) && isa<FunctionTemplateDecl>(found) &&
                               other->getNumParams() == function.getNumParams();
    if (!isItsTemplate &&
        (other->getNumParams() != function.getNumParams() || sema.IsOverload(&function, other, false, false)))
      continue;
    if (spacesOf(*other) == own) return;
    earlier = other;
  }
  if (earlier == nullptr) return;
  const Spaces its = spacesOf(*earlier);
  const bool isBare = !function.hasAttr<CUDAHostAttr>() && !function.hasAttr<CUDADeviceAttr>();
  if (isSpecialisation(function) || (isBare && function.getQualifier())) {
    function.dropAttrs<CUDAHostAttr, CUDADeviceAttr>();
    return addSpaces(function, its);
  }
  const bool isPending = !earlier->isDefined() && !sema.getSourceManager().isInSystemHeader(earlier->getLocation()) &&
                         !sema.getSourceManager().isInSystemHeader(function.getLocation());
  if (!(own.host && own.device) && !(its.host && its.device) && !function.getQualifier() && !isPending) return;
  const Spaces both{its.host || (own.host && !isBare), its.device || own.device};
  addSpaces(function, both);
  for (FunctionDecl* each : earlier->redecls()) addSpaces(*each, both);
}

// nvcc lets either side call it. Clang's pass for the device would prefer any overload for the device, however badly
// that fits. A system's header may be written for clang, and have such a twin.
void relaxConstexpr(const Sema& sema, FunctionDecl& function) {
  if (function.isConstexpr() && function.hasAttr<CUDAHostAttr>() &&
      !sema.getSourceManager().isInSystemHeader(function.getLocation()))
    addSpaces(function, {true, true});
}

bool isSharedObject(const VarDecl& variable) {
  return variable.hasAttr<CUDASharedAttr>() && !variable.hasExternalStorage() && !variable.isStaticDataMember() &&
         !variable.getType()->isDependentType() && variable.getType()->getBaseElementTypeUnsafe()->isRecordType();
}

class Declarations;
Declarations* current = nullptr;

class Declarations : public ASTConsumer, public ASTMutationListener {
 public:
  Declarations() { current = this; }

  // nvcc never runs the constructor of a shared object, and clang rejects one that does anything. It looks for none
  // where it takes the variable to be defined elsewhere.
  void leaveUnconstructed(VarDecl& variable) {
    if (!isSharedObject(variable)) return;
    if (variable.isLocalVarDecl()) return variable.demoteThisDefinitionToDeclaration();
    variable.getLinkageInternal();  // which it then remembers
    disguised_.emplace_back(&variable, variable.getStorageClass());
    variable.setStorageClass(SC_Extern);
  }

  ASTMutationListener* GetASTMutationListener() override { return this; }
  void VariableDefinitionInstantiated(const VarDecl* variable) override {
    if (variable->isLocalVarDecl()) leaveUnconstructed(const_cast<VarDecl&>(*variable));
  }

  bool HandleTopLevelDecl(DeclGroupRef /*group*/) override {
    for (const auto& [variable, storage] : std::exchange(disguised_, {})) variable->setStorageClass(storage);
    return true;
  }

  // nvcc.h leaves these for the plugin to fill in.
  void HandleTagDeclDefinition(TagDecl* type) override {
    const auto* traits = dyn_cast<ClassTemplateSpecializationDecl>(type);
    if (traits == nullptr || traits->getName() != "__heddle_closure") return;
    const CXXRecordDecl* closure = traits->getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl();
    if (closure == nullptr || !closure->isLambda() || !isExtended(*closure)) return;
    const CXXMethodDecl& call = *closure->getLambdaCallOperator();
    const bool onHost = call.hasAttr<CUDAHostAttr>();
    const bool namesResult =
        call.getDeclaredReturnType()->getContainedAutoType() == nullptr && !closure->isGenericLambda();
    const llvm::StringMap<bool> answers{
        {"kDevice", !onHost}, {"kBoth", onHost}, {"kKeepsResult", !onHost && namesResult}};
    for (const Decl* member : traits->decls()) {
      const auto* values = dyn_cast<EnumDecl>(member);
      if (values == nullptr) continue;
      for (EnumConstantDecl* value : values->enumerators()) {
        if (!answers.contains(value->getName())) continue;
        llvm::APSInt answer = value->getInitVal();
        value->setInitVal(type->getASTContext(), answer = answers.lookup(value->getName()) ? 1 : 0);
      }
    }
  }

 private:
  // It is marked __device__, and stands in a function that the host can run.
  static bool isExtended(const CXXRecordDecl& closure) {
    const auto* mark = closure.getLambdaCallOperator()->getAttr<CUDADeviceAttr>();
    const FunctionDecl* outermost = nullptr;
    for (const DeclContext* scope = closure.getParent(); scope != nullptr; scope = scope->getParent()) {
      if (const auto* function = dyn_cast<FunctionDecl>(scope)) outermost = function;
    }
    return mark != nullptr && !mark->isImplicit() && outermost != nullptr && !outermost->hasAttr<CUDAGlobalAttr>() &&
           spacesOf(*outermost).host;
  }

  std::vector<std::pair<VarDecl*, StorageClass>> disguised_;
};

struct Attribute : ParsedAttrInfo {
  Attribute() {
    static constexpr std::array kSpellings{Spelling{AttributeCommonInfo::AS_GNU, "heddle_declared"}};
    Spellings = kSpellings;
    IsSupportedByPragmaAttribute = 1;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& /*attribute*/) const override {
    if (auto* function = dyn_cast<FunctionDecl>(declaration))
      relaxConstexpr(sema, *function), joinSpaces(sema, *function);
    if (auto* variable = dyn_cast<VarDecl>(declaration)) current->leaveUnconstructed(*variable);
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<Attribute> kAttribute("heddle_declared", "");

}  // namespace

Consumer adjustDeclarations(CompilerInstance& compiler) {
  Preprocessor& preprocessor = compiler.getPreprocessor();
  preprocessor.setPredefines(
      "#pragma clang attribute heddle.push(__attribute__((heddle_declared)), apply_to = any(function, "
      "variable(unless(is_parameter))))\n" +
      preprocessor.getPredefines());
  return std::make_unique<Declarations>();
}

}  // namespace heddle::front
