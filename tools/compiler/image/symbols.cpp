#include "image/symbols.h"

#include <numeric>

using namespace llvm;

namespace heddle::ptx {
namespace {

// Bytes whose real type is not known. As a struct, they are not shown with an index.
llvm::Type* bytesOf(LLVMContext& context, std::uint64_t size) {
  return StructType::get(context, {ArrayType::get(llvm::Type::getInt8Ty(context), size)}, true);
}

// Its fields are bytes and pointers by turns. Without symbols, only its type is of use.
Constant* initialOf(LLVMContext& context, const Declaration& variable, const Symbols* symbols) {
  Builder builder(context);
  std::vector<Constant*> fields;
  std::uint64_t done = 0;
  const auto addBytesUpTo = [&](std::uint64_t end) {
    fields.push_back(ConstantDataArray::getString(context, StringRef(variable.initial).slice(done, end), false));
    done = end + sizeof(Address);
  };
  for (const auto& [offset, name, addend] : variable.pointers) {
    addBytesUpTo(offset);
    Value* target = symbols != nullptr ? symbols->lookup(name) : ConstantPointerNull::get(builder.getPtrTy());
    if (target == nullptr) throw Invalid("'" + name + "' is not declared");
    fields.push_back(cast<Constant>(builder.CreateConstGEP1_64(
        builder.getInt8Ty(), builder.CreateAddrSpaceCast(target, builder.getPtrTy()), addend)));
  }
  addBytesUpTo(variable.initial.size());
  fields.push_back(
      ConstantAggregateZero::get(ArrayType::get(builder.getInt8Ty(), variable.size() - variable.initial.size())));
  return ConstantStruct::getAnon(context, fields, true);
}

// A name that is not visible outside its module gives way.
template <class Kind>
Kind* linkedTo(llvm::Module& module, const std::string& name, Linkage linkage) {
  GlobalValue* known = linkage != Linkage::Internal ? module.getNamedValue(name) : nullptr;
  if (known != nullptr && known->hasLocalLinkage()) return known->setName(name + ".own"), nullptr;
  if (known != nullptr && !isa<Kind>(known)) throw Invalid("'" + name + "' is both a function and a variable");
  return cast_or_null<Kind>(known);
}

void describeKernel(Function& function, const Routine& routine) {
  function.setCallingConv(CallingConv::PTX_Kernel);
  for (const auto& [name, numbers] : routine.directives) {
    const std::string product = std::to_string(std::reduce(numbers.begin(), numbers.end(), 1U, std::multiplies()));
    if (name == "maxntid" || name == "reqntid") function.addFnAttr("nvvm.maxntid", product);
    for (unsigned axis = 0; axis < 3 && name == "reqntid"; ++axis)
      function.addFnAttr(lower::kBlockExtents[axis], std::to_string(axis < numbers.size() ? numbers[axis] : 1));
    if (name == "maxclusterrank") function.addFnAttr("nvvm.maxclusterrank", product);
    if (name == "explicitcluster" || name == "reqnctapercluster") function.addFnAttr(lower::kNeedsClusters);
    for (unsigned axis = 0; axis < 3 && name == "reqnctapercluster"; ++axis)
      function.addFnAttr(lower::kClusterExtents[axis], std::to_string(axis < numbers.size() ? numbers[axis] : 1));
  }
}

// The device's own library takes pointers.
FunctionType* typeOfSystemCall(LLVMContext& context, StringRef name) {
  Builder types(context);
  llvm::Type* pointer = types.getPtrTy();
  if (name == "vprintf") return FunctionType::get(types.getInt32Ty(), {pointer, pointer}, false);
  if (name == "malloc") return FunctionType::get(pointer, {types.getInt64Ty()}, false);
  if (name == "free") return FunctionType::get(types.getVoidTy(), {pointer}, false);
  if (name != "__assertfail") return nullptr;
  return FunctionType::get(types.getVoidTy(), {pointer, pointer, types.getInt32Ty(), pointer, types.getInt64Ty()},
                           false);
}

}  // namespace

llvm::Type* typeOf(LLVMContext& context, const Declaration& declared) {
  if (declared.isArray && declared.elementSize == 1) return bytesOf(context, declared.size());
  llvm::Type* element = IntegerType::get(context, std::max(1U, 8 * declared.elementSize));
  return declared.isArray ? ArrayType::get(element, declared.count) : element;
}

FunctionType* typeOf(LLVMContext& context, const Signature& signature) {
  std::vector<llvm::Type*> parameters;
  for (const Declaration& one : signature.parameters)
    parameters.push_back(one.isArray ? PointerType::getUnqual(context) : typeOf(context, one));
  std::vector<llvm::Type*> results;
  for (const Declaration& one : signature.results) {
    const std::uint64_t word = std::gcd(one.size(), std::min<std::uint64_t>(one.alignment, 8));
    results.push_back(one.isArray ? ArrayType::get(IntegerType::get(context, 8 * word), one.size() / word)
                                  : typeOf(context, one));
  }
  llvm::Type* result = results.empty()       ? llvm::Type::getVoidTy(context)
                       : results.size() == 1 ? results[0]
                                             : StructType::get(context, results);
  return FunctionType::get(result, parameters, false);
}

Function& declare(llvm::Module& module, const Routine& routine) {
  LLVMContext& context = module.getContext();
  if (lower::isBuiltIn(routine.name) && !routine.name.starts_with("__nv_"))
    throw Unsupported("a PTX function with the name " + routine.name);
  auto* function = linkedTo<Function>(module, routine.name, routine.linkage);
  if (function == nullptr) {
    FunctionType* ofSystem = routine.linkage == Linkage::External ? typeOfSystemCall(context, routine.name) : nullptr;
    function = Function::Create(ofSystem != nullptr ? ofSystem : typeOf(context, routine), GlobalValue::ExternalLinkage,
                                routine.name, module);
    for (const auto [index, one] : enumerate(routine.parameters)) {
      if (!one.isArray || ofSystem != nullptr) continue;
      function->addParamAttr(index, Attribute::getWithByValType(context, typeOf(context, one)));
      function->addParamAttr(index, Attribute::getWithAlignment(context, Align(one.alignment)));
    }
  }
  if (function->arg_size() != routine.parameters.size() ||
      function->getReturnType()->isVoidTy() != routine.results.empty())
    throw Invalid("the declarations of '" + routine.name + "' disagree");
  if (routine.isKernel) describeKernel(*function, routine);
  return *function;
}

GlobalVariable& declare(llvm::Module& module, const Declaration& variable) {
  LLVMContext& context = module.getContext();
  auto* known = linkedTo<GlobalVariable>(module, variable.name, variable.linkage);
  if (known != nullptr &&
      (variable.linkage == Linkage::External || (!known->isDeclaration() && variable.linkage == Linkage::Weak)))
    return *known;
  if (known != nullptr && !known->isDeclaration()) throw Invalid("'" + variable.name + "' is defined twice");
  const bool isShared = variable.space == StateSpace::Shared;
  const unsigned space = isShared                                 ? lower::kSharedSpace
                         : variable.space == StateSpace::Constant ? lower::kConstantSpace
                                                                  : 1;
  llvm::Type* type =
      variable.initial.empty() ? typeOf(context, variable) : initialOf(context, variable, nullptr)->getType();
  auto* made = new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage,
                                  variable.linkage != Linkage::External ? Constant::getNullValue(type) : nullptr,
                                  variable.name, nullptr, GlobalValue::NotThreadLocal, space, !isShared);
  made->setAlignment(Align(variable.alignment));
  if (variable.isManaged) made->setSection(kManagedSection);
  if (known != nullptr) {
    if (known->getAddressSpace() != space) throw Invalid("the declarations of '" + variable.name + "' disagree");
    made->takeName(known);
    // It may still be among a module's symbols, so it is removed last.
    known->setLinkage(GlobalValue::InternalLinkage);
    known->setInitializer(Constant::getNullValue(known->getValueType()));
    known->replaceAllUsesWith(made);
  }
  return *made;
}

void initialise(GlobalVariable& own, const Declaration& variable, const Symbols& symbols) {
  if (variable.initial.empty()) return;
  if (Constant* value = initialOf(own.getContext(), variable, &symbols); value->getType() == own.getValueType())
    own.setInitializer(value);
}

}  // namespace heddle::ptx
