#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "lower/lowering.h"
#include "report/library_paths.h"
#include "report/source.h"

using namespace llvm;

namespace heddle::lower {
namespace {

std::uint32_t acceptedIn(const DILocation& location) {
  return inLibrary(&location)
             ? 0
             : acceptedAt({location.getFilename().str(), location.getDirectory().str(), "", location.getLine()});
}

}  // namespace

bool inLibrary(const DILocation* location) {
  return location == nullptr || isLibraryPath((location->getDirectory() + "/" + location->getFilename()).str());
}

StringRef calleeName(const Value* value) {
  const auto* site = dyn_cast<CallInst>(value);
  return site != nullptr && isa<Function>(site->getCalledOperand()) ? site->getCalledOperand()->getName() : "";
}

CallInst* call(Builder& builder, StringRef name, llvm::Type* result, ArrayRef<Value*> arguments) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  SmallVector<Value*> values(arguments);
  Function* callee = module.getFunction(name);
  if (callee == nullptr) {
    const SmallVector<llvm::Type*> types(map_range(values, [](Value* value) { return value->getType(); }));
    callee = Function::Create(FunctionType::get(result, types, false), GlobalValue::ExternalLinkage, name, module);
    callee->setDoesNotThrow();
  }
  for (auto [value, parameter] : zip(values, callee->args())) {
    if (parameter.getType()->isIntegerTy() && value->getType()->isIntegerTy())
      value = builder.CreateZExtOrTrunc(value, parameter.getType());
    if (parameter.getType()->isPointerTy())
      value = builder.CreatePointerBitCastOrAddrSpaceCast(value, parameter.getType());
  }
  CallInst* made = builder.CreateCall(callee, values);
  for (unsigned i = 0; i < values.size(); ++i) {
    if (values[i]->getType()->isIntegerTy() && values[i]->getType()->getIntegerBitWidth() < 32)
      made->addParamAttr(i, Attribute::ZExt);
  }
  return made;
}

void insertRefusal(Builder& builder, const Twine& feature) {
  call(builder, "__heddle_refuse", builder.getVoidTy(), builder.CreateGlobalString(feature.str()));
}

void Unit::refuse(const Instruction* at, const Twine& message) {
  const DILocation* location = at != nullptr ? at->getDebugLoc().get() : nullptr;
  while (location != nullptr && inLibrary(location) && location->getInlinedAt() != nullptr)
    location = location->getInlinedAt();
  if (location != nullptr)
    errs() << location->getFilename() << ':' << location->getLine() << ':' << location->getColumn() << ": ";
  errs() << "error: " << message << '\n';
  failed = true;
}

bool Unit::isKernel(const Function& function) const {
  return any_of(kernels, [&](const KernelInfo& kernel) { return kernel.function == &function; });
}

Constant* Tables::number(unsigned bits, std::uint64_t value) const {
  return ConstantInt::get(IntegerType::get(module_.getContext(), bits), value);
}

Constant* Tables::null() const { return ConstantPointerNull::get(PointerType::getUnqual(module_.getContext())); }

GlobalVariable* Tables::record(ArrayRef<Constant*> fields, bool constant) {
  Constant* value = ConstantStruct::getAnon(module_.getContext(), fields);
  auto* global = new GlobalVariable(module_, value->getType(), constant, GlobalValue::PrivateLinkage, value, "heddle");
  global->setAlignment(Align(8));
  global->setExternallyInitialized(!constant);
  return global;
}

Constant* Tables::list(std::vector<Constant*> pointers) {
  pointers.push_back(null());
  return record(pointers);
}

Constant* Tables::text(StringRef text) {
  Constant*& known = texts_[text.str()];
  if (known == nullptr) known = record(ConstantDataArray::getString(module_.getContext(), text));
  return known;
}

Constant* Tables::frame(const DILocation* location) {
  if (location == nullptr)
    return record(
        {text("<heddle>"), text(""), text(""), null(), number(32, 0), number(32, 0), number(32, 1), number(32, 0)});
  Constant*& known = frames_[location];
  if (known != nullptr) return known;
  // Only the innermost library frame can ever be cited, and templates make the others many.
  const DILocation* caller = location->getInlinedAt();
  while (caller != nullptr && inLibrary(caller)) caller = caller->getInlinedAt();
  StringRef file = location->getFilename();
  while (file.consume_front("./")) {
  }
  return known = record({text(file), text(location->getDirectory()),
                         text(location->getScope()->getSubprogram()->getName().take_front(120)),
                         caller != nullptr ? frame(caller) : null(), number(32, location->getLine()),
                         number(32, location->getColumn()), number(32, inLibrary(location) ? 1 : 0),
                         number(32, acceptedIn(*location))});
}

Constant* Tables::site(const Instruction& at, const Site& fields, GlobalVariable* variable) {
  const auto byte = [&](auto value) { return number(8, static_cast<std::uint8_t>(value)); };
  Constant* made =
      record({number(64, 0), frame(at.getDebugLoc()), variable != nullptr ? descriptor(*variable) : null(),
              number(32, fields.position), byte(fields.size), byte(fields.alignment), byte(fields.action),
              byte(fields.flags), byte(fields.op), byte(fields.type), byte(fields.order), byte(fields.scope)},
             false);
  if (fields.action <= Action::Atomic) memorySites.push_back(made);
  for (const DILocation* location = at.getDebugLoc(); location != nullptr; location = location->getInlinedAt()) {
    if (acceptedIn(*location) != 0) features[at.getFunction()] |= kHasAcceptedSites;
  }
  return made;
}

GlobalVariable* Tables::descriptor(GlobalVariable& variable) {
  GlobalVariable*& known = descriptors_[&variable];
  if (known == nullptr) {
    llvm::Type* word = number(64, 0)->getType();
    llvm::Type* half = number(32, 0)->getType();
    llvm::Type* pointer = null()->getType();
    known = new GlobalVariable(
        module_, StructType::get(word, word, pointer, pointer, pointer, pointer, pointer, pointer, half, half, half),
        false, GlobalValue::ExternalLinkage, nullptr, "__heddle_variable." + variable.getName());
    known->setExternallyInitialized(true);
  }
  return known;
}

}  // namespace heddle::lower
