// Lists the types of the device's variables and of each kernel's parameters.
// Full debugging information would tell the same, and takes far longer. emit/layouts.cpp reads the list.
#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/JSON.h>

#include "abi/layout.h"
#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

using Form = Layout::Form;
using Number = heddle::Type;
using llvm::json::Array;
using llvm::json::Object;

std::uint64_t widthOf(const FieldDecl& field) {
  return field.getBitWidth()->EvaluateKnownConstInt(field.getASTContext()).getZExtValue();
}

// Describes one declaration. Past a budget, the rest of it is opaque.
class Describer {
 public:
  explicit Describer(const ASTContext& context) : context_(context) {}

  Object describe(QualType type, bool followsPointers) {
    type = type.getCanonicalType();
    if (const ArrayType* array = context_.getAsArrayType(type))
      return with(layout(Form::Array, type), "element", describe(array->getElementType(), followsPointers));
    if (type->isIncompleteType() || type->isFunctionType() || type->isDependentType())
      return layout(Form::Opaque, type);
    if (const std::optional<Number> number = numberOf(type))
      return with(layout(Form::Number, type), "type", static_cast<int>(*number));
    if (type->isPointerType() && followsPointers)
      return with(layout(Form::Pointer, type), "element", describe(type->getPointeeType(), false));
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record == nullptr || record->isUnion() || record->isInvalidDecl() || record->isEmpty() || budget_ <= 0)
      return layout(Form::Opaque, type);
    return with(layout(Form::Struct, type), "members", membersOf(*record, followsPointers));
  }

  static Object member(StringRef name, std::uint64_t offset, Object layout) {
    const bool isReserved = name.starts_with("__") || (name.size() > 1 && name[0] == '_' && std::isupper(name[1]) != 0);
    return Object{{"name", isReserved ? "" : name.str()}, {"offset", offset}, {"layout", std::move(layout)}};
  }

 private:
  static Object with(Object object, const char* key, llvm::json::Value value) {
    object[key] = std::move(value);
    return object;
  }

  Object layout(Form form, QualType type) {
    --budget_;
    const bool hasSize = !type->isIncompleteType() && !type->isFunctionType() && !type->isDependentType();
    return Object{{"form", static_cast<int>(form)}, {"size", hasSize ? context_.getTypeSize(type) / 8 : 0}};
  }

  std::optional<Number> numberOf(QualType type) const {
    const std::uint64_t size = context_.getTypeSize(type) / 8;
    if (type->isIntegralOrEnumerationType() && size <= 8 && llvm::isPowerOf2_64(size))
      return static_cast<Number>(2 * llvm::Log2_64(size) + (type->isSignedIntegerOrEnumerationType() ? 1 : 0));
    if (type->isBFloat16Type()) return Number::BF16;
    if (type->isRealFloatingType() && size <= 8) return size == 2 ? Number::F16 : size == 4 ? Number::F32 : Number::F64;
    const RecordDecl* record = type->getAsRecordDecl();
    return llvm::StringSwitch<std::optional<Number>>(record != nullptr ? record->getName() : "")
        .Case("__half", Number::F16)
        .Case("__nv_bfloat16", Number::BF16)
        .Case("__nv_fp8_e4m3", Number::E4M3)
        .Case("__nv_fp8_e5m2", Number::E5M2)
        .Default(std::nullopt);
  }

  Array membersOf(const CXXRecordDecl& record, bool followsPointers) {
    const ASTRecordLayout& places = context_.getASTRecordLayout(&record);
    Array members;
    for (const CXXBaseSpecifier& base : record.bases()) {
      const CXXRecordDecl* own = base.getType()->getAsCXXRecordDecl();
      if (base.isVirtual() || own->isEmpty()) continue;
      members.push_back(
          member("", places.getBaseClassOffset(own).getQuantity(), describe(base.getType(), followsPointers)));
    }
    for (auto field = record.field_begin(); field != record.field_end() && budget_ > 0;) {
      const std::uint64_t offset = places.getFieldOffset(field->getFieldIndex()) / 8;
      if (!field->isBitField()) {
        members.push_back(member(field->getName(), offset, describe(field->getType(), followsPointers)));
        ++field;
        continue;
      }
      // Adjacent bit-fields are one place in memory.
      std::vector<StringRef> names;
      std::uint64_t end = 0;
      for (; field != record.field_end() && field->isBitField() && (names.empty() || widthOf(**field) != 0); ++field) {
        names.push_back(field->getName());
        end = llvm::divideCeil(places.getFieldOffset(field->getFieldIndex()) + widthOf(**field), 8);
      }
      const Form form = names.size() > 1 ? Form::BitFields : Form::Opaque;
      members.push_back(member(names.size() > 1 ? "{" + llvm::join(names, ", ") + "}" : names.front().str(), offset,
                               Object{{"form", static_cast<int>(form)}, {"size", end - offset}}));
    }
    return members;
  }

  const ASTContext& context_;
  int budget_ = 400;
};

class Layouts : public ASTConsumer {
 public:
  explicit Layouts(std::string path) : path_(std::move(path)) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (const Decl* declaration : group) collect(*declaration);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override { collect(*variable); }

  void HandleTagDeclDefinition(TagDecl* type) override {
    if (isa<RecordDecl>(type) && type->hasAttr<AlignedAttr>() && !type->isDependentType() && !type->isInvalidDecl())
      aligned_.push_back(type);
  }

  void HandleTranslationUnit(ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    ASTNameGenerator symbols(context);
    Object all;
    for (const ValueDecl* declaration : found_) {
      const auto* kernel = dyn_cast<FunctionDecl>(declaration);
      if (kernel == nullptr) {
        Object layout = Describer(context).describe(declaration->getType(), false);
        if (!declaration->getType().isConstant(context)) layout["writable"] = true;
        all[symbols.getName(declaration)] = std::move(layout);
        continue;
      }
      Array parameters;
      for (const ParmVarDecl* parameter : kernel->parameters())
        parameters.push_back(
            Describer::member(parameter->getName(), 0, Describer(context).describe(parameter->getType(), true)));
      all[symbols.getName(kernel)] =
          Object{{"form", static_cast<int>(Form::Struct)}, {"members", std::move(parameters)}};
    }
    const std::unique_ptr<MangleContext> mangler(context.createMangleContext());
    for (const TypeDecl* declaration : aligned_) {
      const QualType type = context.getTypeDeclType(declaration).getCanonicalType();
      std::string name;
      llvm::raw_string_ostream stream(name);
      mangler->mangleCanonicalTypeName(type, stream);
      all[name] = Object{{"alignment", context.getTypeAlignInChars(type).getQuantity()}};
    }
    std::error_code ignored;
    llvm::raw_fd_ostream(path_, ignored) << llvm::json::Value(std::move(all));
  }

 private:
  void collect(const Decl& declaration) {
    if (declaration.isTemplated() || declaration.isInvalidDecl()) return;
    const auto* function = dyn_cast<FunctionDecl>(&declaration);
    if (function != nullptr ? function->hasAttr<CUDAGlobalAttr>() && function->doesThisDeclarationHaveABody()
                            : isa<VarDecl>(declaration) &&
                                  (declaration.hasAttr<CUDASharedAttr>() || declaration.hasAttr<CUDADeviceAttr>() ||
                                   declaration.hasAttr<CUDAConstantAttr>()))
      found_.insert(cast<ValueDecl>(&declaration));
    if (const auto* scope = dyn_cast<DeclContext>(&declaration)) {
      for (const Decl* inner : scope->decls()) collect(*inner);
    }
  }

  const std::string path_;
  llvm::SetVector<const ValueDecl*> found_;
  std::vector<const TypeDecl*> aligned_;  // that ask for an alignment
};

}  // namespace

Consumer listLayouts(std::string file) { return std::make_unique<Layouts>(std::move(file)); }

}  // namespace heddle::front
