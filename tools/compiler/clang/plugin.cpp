// heddle's plugin for clang's front end. Each argument is a NAME=VALUE, and asks for some of its parts.
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Frontend/MultiplexConsumer.h>

#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

class AllParts : public MultiplexConsumer {
 public:
  AllParts(std::vector<Consumer> parts, std::vector<ASTConsumer*> each)
      : MultiplexConsumer(std::move(parts)), each_(std::move(each)) {}

  // Each must hear of it, and the usual way stops at the first that says no.
  bool shouldSkipFunctionBody(Decl* function) override {
    for (ASTConsumer* part : each_) part->shouldSkipFunctionBody(function);
    return false;
  }

 private:
  const std::vector<ASTConsumer*> each_;
};

class Plugin : public PluginASTAction {
  Consumer CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    std::vector<Consumer> parts;
    for (const std::string& file : arguments_["statements"]) parts.push_back(listStatements(compiler, file));
    if (!compiler.getLangOpts().CUDA) return std::make_unique<MultiplexConsumer>(std::move(parts));
    const std::string mends = arguments_["mends"].at(0);
    compiler.getFrontendOpts().SkipFunctionBodies = true;  // so that clang asks about each, and none is skipped
    feedParser(compiler, mendsIn(mends));
    parts.push_back(siftComplaints(compiler, mends));
    parts.push_back(adjustDeclarations(compiler));
    parts.push_back(allowUnevaluatedCalls(compiler));
    if (compiler.getLangOpts().CUDAIsDevice) parts.push_back(markHostCalls());
    if (arguments_.contains("nvrtc-folder"))
      parts.push_back(actAsNvrtc(compiler, arguments_["nvrtc-folder"], arguments_.contains("all-device")));
    for (const std::string& file : arguments_["layouts"]) parts.push_back(listLayouts(file));
    std::vector<ASTConsumer*> each;
    for (const Consumer& part : parts) each.push_back(part.get());
    return std::make_unique<AllParts>(std::move(parts), std::move(each));
  }

  bool ParseArgs(const CompilerInstance& /*compiler*/, const std::vector<std::string>& arguments) override {
    for (const StringRef argument : arguments)
      arguments_[argument.split('=').first].push_back(argument.split('=').second.str());
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

  llvm::StringMap<std::vector<std::string>> arguments_;
};

const FrontendPluginRegistry::Add<Plugin> kRegistration("heddle", "takes what nvcc takes");

}  // namespace
}  // namespace heddle::front
