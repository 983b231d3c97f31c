#include "ir/tables.h"

#include "base/source.h"

using namespace llvm;

namespace heddle::lower {
namespace {

StringRef plainPath(StringRef path) {
  while (path.consume_front("./")) {
  }
  return path;
}

}  // namespace

const std::vector<std::string>& linesAt(const DILocation& location) {
  static DenseMap<const DIFile*, const std::vector<std::string>*> known;
  const std::vector<std::string>*& lines = known[location.getFile()];
  if (lines == nullptr) lines = &linesOf({location.getFilename().str(), location.getDirectory().str()});
  return *lines;
}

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
  return known = record({text(plainPath(location->getFilename())), text(location->getDirectory()),
                         text(location->getScope()->getSubprogram()->getName().take_front(120)),
                         caller != nullptr ? frame(caller) : null(), number(32, location->getLine()),
                         number(32, location->getColumn()), number(32, isLibrarys(*location) ? 1 : 0),
                         number(32, acceptedIn(*location))});
}

Constant* Tables::site(const DILocation* at, const Site& fields, GlobalVariable* variable, Constant* outline) {
  const auto byte = [&](auto value) { return number(8, static_cast<std::uint8_t>(value)); };
  Constant* made = record({number(64, 0),
                           frame(at),
                           fields.name != nullptr ? text(fields.name) : null(),
                           variable != nullptr ? descriptor(*variable) : null(),
                           number(32, fields.position),
                           byte(fields.size),
                           byte(fields.alignment),
                           byte(fields.action),
                           number(16, fields.flags),
                           byte(fields.op),
                           byte(fields.type),
                           byte(fields.order),
                           byte(fields.scope),
                           byte(fields.sourceBit),
                           number(64, fields.sources),
                           outline != nullptr ? outline : null(),
                           number(16, fields.parameter),
                           number(16, fields.inParameter),
                           byte(fields.baseIsGiven),
                           byte(fields.ownData),
                           byte(fields.followsRead)},
                          false);
  if (fields.action <= Action::Declare) numberedSites_.push_back(made);
  return made;
}

GlobalVariable* Tables::outline() {
  std::vector<llvm::Type*> fields(2, null()->getType());
  constexpr unsigned kLists = 7;
  for (unsigned i = 0; i < kLists; ++i) append_range(fields, std::array{null()->getType(), number(64, 0)->getType()});
  return new GlobalVariable(module_, StructType::get(module_.getContext(), fields), true, GlobalValue::ExternalLinkage,
                            nullptr, "heddle");
}

std::uint16_t Tables::fileOf(const DILocation& location) {
  return fileNumbers_.try_emplace(location.getFile(), fileNumbers_.size()).first->second;
}

Constant* Tables::files() { return files_ != nullptr ? files_ : files_ = record(null(), false); }

void Tables::closeFiles() {
  std::vector<Constant*> fields;
  for (const auto& [file, number] : fileNumbers_)
    append_range(fields, std::array{text(plainPath(file->getFilename())), text(file->getDirectory())});
  files()->replaceAllUsesWith(record(fields));
  files_->eraseFromParent();
}

GlobalVariable* Tables::descriptor(GlobalVariable& variable) {
  GlobalVariable*& known = descriptors_[&variable];
  if (known == nullptr) {
    llvm::Type* word = number(64, 0)->getType();
    llvm::Type* half = number(32, 0)->getType();
    llvm::Type* pointer = null()->getType();
    known = new GlobalVariable(
        module_,
        StructType::get(word, word, pointer, pointer, pointer, pointer, pointer, pointer, half, half, half, pointer),
        false, GlobalValue::ExternalLinkage, nullptr, "__heddle_variable." + variable.getName());
    known->setExternallyInitialized(true);
  }
  return known;
}

}  // namespace heddle::lower
