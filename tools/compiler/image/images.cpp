#include "image/images.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "abi/image.h"
#include "base/cache.h"
#include "base/library_paths.h"
#include "base/source.h"
#include "image/body.h"
#include "image/symbols.h"
#include "image/triton.h"
#include "syntax/image.h"

using namespace llvm;

namespace heddle::lower {
namespace {

using ptx::Invalid;
using ptx::Unsupported;

constexpr const char* kSettingsKey = "heddle.settings";
constexpr const char* kSourcesKey = "heddle.sources";
constexpr const char* kLayoutOfGpu = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

// Returns the lines that give their symbols.
std::string takeNames(llvm::Module& module) {
  removeFromUsedLists(module, [](Constant* used) { return used->getName().starts_with(kNameVariable); });
  std::string lines;
  for (unsigned i = 0; GlobalVariable* name = module.getNamedGlobal(std::string(kNameVariable) + std::to_string(i));
       ++i) {
    auto* named = dyn_cast<GlobalValue>(name->getInitializer()->stripPointerCasts());
    (lines += kPackedName) += named != nullptr ? named->getName() : "";
    if (named != nullptr && !named->isDeclaration()) named->setLinkage(GlobalValue::WeakODRLinkage);
    name->removeDeadConstantUsers();
    name->eraseFromParent();
  }
  return lines;
}

// A program may compile in a temporary folder, and findings must still show its lines.
void keepSources(llvm::Module& module) {
  DebugInfoFinder finder;
  finder.processModule(module);
  SetVector<DIFile*> files;
  for (const DISubprogram* function : finder.subprograms()) files.insert(function->getFile());
  for (DIFile* file : files) {
    if (file == nullptr || isLibraryPath(file->getDirectory(), file->getFilename())) continue;
    const std::string text = join(linesOf({file->getFilename().str(), file->getDirectory().str()}), "\n");
    module.getOrInsertNamedMetadata(kSourcesKey)
        ->addOperand(MDNode::get(module.getContext(), {file, MDString::get(module.getContext(), text)}));
  }
}

void restoreSources(llvm::Module& module, const std::filesystem::path& folder) {
  NamedMDNode* sources = module.getOrInsertNamedMetadata(kSourcesKey);
  for (const MDNode* source : sources->operands()) {
    auto* file = cast<DIFile>(source->getOperand(0));
    const std::filesystem::path name = std::filesystem::path(file->getFilename().str()).lexically_normal();
    if (name.is_absolute() || *name.begin() == ".." || sys::fs::exists(file->getDirectory() + "/" + name.string()))
      continue;
    replaceFile(folder / name, cast<MDString>(source->getOperand(1))->getString());
    file->replaceOperandWith(1, MDString::get(module.getContext(), folder.string()));
  }
  sources->eraseFromParent();
}

std::unique_ptr<llvm::Module> bitcodeIn(StringRef text, LLVMContext& context) {
  std::vector<char> bytes;
  Error problem = decodeBase64(text.split(kPackedCode).second.trim(), bytes);
  Expected<std::unique_ptr<llvm::Module>> module =
      problem ? std::move(problem) : parseBitcodeFile(MemoryBufferRef({bytes.data(), bytes.size()}, "module"), context);
  if (!module)
    throw Unsupported("a module that is damaged, or that another version of heddle compiled: " +
                      toString(module.takeError()));
  return std::move(*module);
}

void takeSettings(llvm::Module& module, Settings& settings) {
  const NamedMDNode* kept = module.getNamedMetadata(kSettingsKey);
  Expected<json::Value> parsed =
      json::parse(kept != nullptr ? cast<MDString>(kept->getOperand(0)->getOperand(0))->getString() : "{}");
  const json::Object fields = *cantFail(std::move(parsed)).getAsObject();
  if (fields.getInteger("abi") != kAbiVersion)
    throw Unsupported("a module that another version of heddle compiled; build it again");
  settings.architecture = fields.getInteger("architecture").value_or(0);
  settings.isSpecific = fields.getBoolean("specific") == true;
  settings.fuse = fields.getBoolean("fuse") == true;
  settings.flush = fields.getBoolean("flush") == true;
  settings.debug = fields.getBoolean("debug") == true;
  settings.layouts = fields.getString("layouts").value_or("");
  settings.statements += fields.getString("statements").value_or("");
}

// All parts are declared before any is translated, so that each finds the others' names.
struct Part {
  ptx::ModuleText text;
  std::string file;
  StringMap<WeakTrackingVH> declared;
  std::vector<std::pair<const ptx::Routine*, Function*>> definitions;

  void declareIn(llvm::Module& module, StringSet<>& defined) {
    for (const ptx::Declaration& variable : text.variables) declared[variable.name] = &declare(module, variable);
    for (const ptx::Routine& routine : text.routines) {
      auto* earlier = dyn_cast_or_null<Function>(declared.lookup(routine.name));
      if (earlier != nullptr && typeOf(module.getContext(), routine) != earlier->getFunctionType() &&
          routine.linkage == ptx::Linkage::Internal)
        throw Invalid("the declarations of '" + routine.name + "' disagree");
      Function* function =
          earlier != nullptr && routine.linkage == ptx::Linkage::Internal ? earlier : &declare(module, routine);
      declared[routine.name] = function;
      if (!routine.body) continue;
      if (function->isDeclaration() && defined.insert(function->getName()).second) {
        definitions.emplace_back(&routine, function);
      } else if (routine.linkage != ptx::Linkage::Weak) {
        throw Invalid("'" + routine.name + "' is defined twice");
      }
    }
  }

  void translate(llvm::Module& module, const std::string& folder) const {
    ptx::Symbols symbols;
    for (const auto& [name, value] : declared) symbols[name] = value;
    for (const ptx::Declaration& variable : text.variables) {
      if (auto* own = dyn_cast<GlobalVariable>(symbols[variable.name])) initialise(*own, variable, symbols);
    }
    ptx::Lines lines(module, text, file, folder);
    for (const auto& [routine, function] : definitions) translateBody(*function, *routine, symbols, lines, text.target);
  }
};

}  // namespace

std::string pack(llvm::Module& module, const Settings& settings) {
  const std::string names = takeNames(module);
  keepSources(module);
  const json::Value fields = json::Object{{"abi", kAbiVersion},
                                          {"architecture", settings.architecture},
                                          {"specific", settings.isSpecific},
                                          {"fuse", settings.fuse},
                                          {"flush", settings.flush},
                                          {"debug", settings.debug},
                                          {"layouts", json::fixUTF8(settings.layouts)},
                                          {"statements", json::fixUTF8(settings.statements)}};
  module.getOrInsertNamedMetadata(kSettingsKey)
      ->addOperand(MDNode::get(module.getContext(), MDString::get(module.getContext(), formatv("{0}", fields).str())));
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  return formatv("{0}.version 9.0\n.target sm_{1}\n.address_size 64{2}{3}{4}\n", kPackedMark, settings.architecture,
                 names, kPackedCode, encodeBase64(bitcode));
}

void unpack(std::string_view image, const std::string& folder, llvm::Module& module, Settings& settings) {
  std::vector<Part> parts;
  unsigned packed = 0;
  for (const std::string& text : ptx::textsOf(image)) {
    if (!text.starts_with(kPackedMark)) {
      const std::string file = parts.empty() ? "module.ptx" : formatv("module{0}.ptx", parts.size() + 1).str();
      replaceFile(folder + "/" + file, text);
      settings.architecture = parts.emplace_back(Part{ptx::readModule(text), file}).text.target.architecture;
      adaptIfFromTriton(text, parts.back().text, settings);
      if (settings.architecture > 90)
        throw Unsupported(formatv("PTX for sm_{0}, because the device is an sm_90", settings.architecture));
      continue;
    }
    std::unique_ptr<llvm::Module> own = bitcodeIn(text, module.getContext());
    takeSettings(*own, settings);
    restoreSources(*own, folder + "/sources" + std::to_string(++packed));
    if (Linker::linkModules(module, std::move(own))) throw Invalid("the modules cannot be linked");
  }
  if (module.getDataLayout().isDefault()) module.setDataLayout(kLayoutOfGpu);
  StringSet<> defined;
  for (Part& part : parts) part.declareIn(module, defined);
  for (const Part& part : parts) part.translate(module, folder);
  std::string problems;
  if (raw_string_ostream stream(problems); !parts.empty() && verifyModule(module, &stream))
    throw Invalid("an instruction's operands do not fit its type: " + problems.substr(0, problems.find('\n')));
}

}  // namespace heddle::lower
