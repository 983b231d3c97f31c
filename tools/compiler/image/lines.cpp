#include "image/lines.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "base/library_paths.h"
#include "ir/values.h"

using namespace llvm;

namespace heddle::ptx {

Lines::Lines(llvm::Module& module, const ModuleText& text, StringRef own, StringRef directory)
    : builder_(module), text_(text), own_(builder_.createFile(own, directory)) {
  builder_.createCompileUnit(dwarf::DW_LANG_C_plus_plus, own_, "heddle", true, "", 0, "",
                             DICompileUnit::LineTablesOnly);
  if (module.getModuleFlag("Debug Info Version") == nullptr)
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

DIFile* Lines::fileNumbered(unsigned number) {
  static const Regex ofToolkit("/(targets/[^/]+|cuda[^/]*(/bin/..)?)/include/|/numba[^/]*/cuda/");
  const auto entry = text_.files.find(number);
  if (entry == text_.files.end()) return nullptr;
  const std::string& path = entry->second;
  return builder_.createFile(ofToolkit.match(path) ? std::string(kLibraryRoot) + sys::path::filename(path).str() : path,
                             "");
}

DISubprogram* Lines::describe(StringRef symbol, DIFile* file, unsigned line) {
  const std::string whole = lower::plainName(symbol);
  const StringRef name = StringRef(whole).split('(').first;
  return builder_.createFunction(file, name, "", file, line,
                                 builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), line,
                                 DINode::FlagZero, DISubprogram::SPFlagDefinition);
}

void Lines::enter(Function& function, const Routine& routine) {
  latest_.clear();
  current_ = nullptr;
  const Place* first = nullptr;
  for (const Item& item : *routine.body) {  // NOLINT(bugprone-unchecked-optional-access)
    const auto* place = std::get_if<Place>(&item.what);
    if (first == nullptr && place != nullptr && fileNumbered(place->position[0]) != nullptr) first = place;
  }
  function_ = first != nullptr ? describe(routine.name, fileNumbered(first->position[0]), first->position[1])
                               : describe(routine.name, own_, routine.line);
  function.setSubprogram(function_);
  if (first != nullptr) current_ = DILocation::get(function.getContext(), function_->getLine(), 0, function_);
}

void Lines::moveTo(const Place& place) {
  const auto [number, line, column] = place.position;
  DIFile* file = fileNumbered(number);
  if (file == nullptr || line == 0) return;
  const auto caller = latest_.find(place.inlinedAt);
  DIScope* scope = function_;
  if (caller != latest_.end()) {
    DISubprogram*& callee = inlined_[place.function];
    const auto name = text_.strings.find(place.function);
    if (callee == nullptr) callee = describe(name != text_.strings.end() ? name->second : "", file, line);
    scope = callee;
  }
  if (scope->getFile() != file) scope = builder_.createLexicalBlockFile(scope, file);
  latest_[place.position] = current_ =
      DILocation::get(file->getContext(), line, column, scope, caller != latest_.end() ? caller->second : nullptr);
}

DILocation* Lines::at(unsigned line) const {
  return current_ != nullptr ? current_ : DILocation::get(function_->getContext(), line, 0, function_);
}

}  // namespace heddle::ptx
