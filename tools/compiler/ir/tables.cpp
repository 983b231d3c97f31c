#include "ir/tables.h"

#include "base/source.h"

using namespace llvm;

namespace heddle::lower {
std::uint32_t acceptedIn(const DILocation& location) {
  return inLibrary(&location)
             ? 0
             : acceptedAt({location.getFilename().str(), location.getDirectory().str(), "", location.getLine()});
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

Constant* Tables::shared(ArrayRef<Constant*> fields) {
  Constant*& known = shared_[ConstantStruct::getAnon(module_.getContext(), fields)];
  if (known == nullptr) known = record(fields);
  return known;
}

Constant* Tables::text(StringRef text) { return shared(ConstantDataArray::getString(module_.getContext(), text)); }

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
  return known = record(
             {text(file), text(location->getDirectory()),
              text(location->getScope()->getSubprogram()->getName().take_front(120)),
              caller != nullptr ? frame(caller) : null(), number(32, location->getLine()),
              number(32, location->getColumn()),
              number(32, inLibrary(location) || wrappers_.contains(location->getScope()->getSubprogram()) ? 1 : 0),
              number(32, acceptedIn(*location))});
}

Constant* Tables::site(const DILocation* at, const Site& fields, GlobalVariable* variable) {
  const auto byte = [&](auto value) { return number(8, static_cast<std::uint8_t>(value)); };
  Constant* made = record({number(64, 0), frame(at), fields.name != nullptr ? text(fields.name) : null(),
                           variable != nullptr ? descriptor(*variable) : null(), number(32, fields.position),
                           byte(fields.size), byte(fields.alignment), byte(fields.action), number(16, fields.flags),
                           byte(fields.op), byte(fields.type), byte(fields.order), byte(fields.scope)},
                          false);
  if (fields.action <= Action::Declare) numberedSites_.push_back(made);
  if (fields.action <= Action::Atomic) ++accessCount_;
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
