#include "ir/unit.h"

#include <llvm/Demangle/Demangle.h>

#include "base/source.h"

using namespace llvm;

namespace heddle::lower {

void Unit::refuse(const Instruction* at, const Twine& message) {
  const DILocation* location = at != nullptr ? at->getDebugLoc().get() : nullptr;
  while (location != nullptr && inLibrary(location) && location->getInlinedAt() != nullptr)
    location = location->getInlinedAt();
  if (location != nullptr)
    errs() << location->getFilename() << ':' << location->getLine() << ':' << location->getColumn() << ": ";
  else if (at != nullptr)
    errs() << demangle(at->getFunction()->getName()) << ": ";
  errs() << "error: " << message << '\n';
  failed = true;
}

const FileStatements& Unit::statementsAt(const DILocation& location) {
  const FileStatements*& known = statementsOf_[location.getFile()];
  if (known == nullptr) known = &statements_.of({location.getFilename().str(), location.getDirectory().str()});
  return *known;
}

const KernelInfo* Unit::kernelOf(const Function& function) const {
  const auto kernel =
      find_if(kernels, [&](const KernelInfo& known) { return known.function == &function || known.twin == &function; });
  return kernel != kernels.end() ? &*kernel : nullptr;
}

std::string sourceNameOf(const AllocaInst& variable, const DILocation* declaration) {
  if (inLibrary(declaration) || variable.getName().contains(".tmp")) return {};
  const std::vector<std::string>& lines =
      linesOf({declaration->getFilename().str(), declaration->getDirectory().str()});
  if (declaration->getLine() - 1 >= lines.size()) return {};
  // LLVM adds digits and dots to keep names apart.
  StringRef name = variable.getName().split('.').first;
  while (!name.empty() && !StringRef(lines[declaration->getLine() - 1]).contains(name))
    name = isDigit(name.back()) ? name.drop_back() : "";
  return name.str();
}

}  // namespace heddle::lower
