// Lists where the statements of a file's functions stand. base/statements.h has the form.
#include <clang/Lex/Lexer.h>

#include <filesystem>
#include <fstream>

#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

class StatementLister : public ASTConsumer {
 public:
  StatementLister(const CompilerInstance& compiler, std::string path)
      : sources_(compiler.getSourceManager()), language_(compiler.getLangOpts()), path_(std::move(path)) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (const Decl* declaration : group) collect(*declaration);
    return true;
  }

  void HandleTranslationUnit(ASTContext& /*context*/) override {
    for (const FunctionDecl* function : functions_) {
      const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
      if (function->isReferenced() || !function->isInlined())
        visit((pattern != nullptr ? pattern : function)->getBody(), false);
    }
    std::ofstream file(path_);
    for (const auto& [name, rows] : rows_) file << "F " << wholeName(name) << '\n' << rows;
  }

 private:
  static std::string wholeName(const std::string& name) {
    std::error_code ignored;
    return std::filesystem::absolute(name, ignored);
  }

  void collect(const Decl& declaration) {
    if (declaration.isTemplated() || declaration.isInvalidDecl()) return;
    if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
      const bool isWanted = language_.CUDAIsDevice
                                ? function->hasAttr<CUDADeviceAttr>() || function->hasAttr<CUDAGlobalAttr>()
                                : !sources_.isInSystemHeader(function->getLocation());
      if (isWanted && function->doesThisDeclarationHaveABody()) functions_.push_back(function);
    }
    if (const auto* scope = dyn_cast<DeclContext>(&declaration)) {
      for (const Decl* inner : scope->decls()) collect(*inner);
    }
  }

  PresumedLoc presumed(SourceLocation place) const { return sources_.getPresumedLoc(sources_.getExpansionLoc(place)); }

  // Its line, if nothing stands before it there. Otherwise it is 0.
  unsigned lineBegunBy(SourceLocation place) const {
    if (place.isInvalid() || (place.isMacroID() && !Lexer::isAtStartOfMacroExpansion(place, sources_, language_)))
      return 0;
    place = sources_.getExpansionLoc(place);
    const unsigned before = sources_.getSpellingColumnNumber(place) - 1;
    return StringRef(sources_.getCharacterData(place) - before, before).trim().empty() ? presumed(place).getLine() : 0;
  }

  void add(SourceLocation place, char kind, std::initializer_list<unsigned> numbers, const std::string& rest = "") {
    const PresumedLoc at = presumed(place);
    if (at.isInvalid()) return;
    std::string& rows = rows_[at.getFilename()] += kind;
    for (const unsigned number : numbers) rows += ' ' + std::to_string(number);
    rows += rest + '\n';
  }

  void addInMacro(SourceLocation place) {
    // It may begin with an argument, or with another macro.
    while (place.isMacroID() &&
           (sources_.isMacroArgExpansion(place) || (sources_.isAtStartOfImmediateMacroExpansion(place) &&
                                                    sources_.getImmediateExpansionRange(place).getBegin().isMacroID())))
      place = sources_.getImmediateExpansionRange(place).getBegin();
    const SourceLocation written = sources_.getSpellingLoc(place);
    if (!place.isMacroID() || sources_.isInSystemHeader(written) ||
        !sources_.getFileEntryRefForID(sources_.getFileID(written)))
      return;
    const PresumedLoc at = sources_.getPresumedLoc(written);
    add(place, 'M', {presumed(place).getLine(), at.getLine(), at.getColumn()}, ' ' + wholeName(at.getFilename()));
  }

  void addBlock(const CompoundStmt& block, bool isInBranch) {
    const unsigned closing = lineBegunBy(block.getRBracLoc());
    unsigned next = closing;
    unsigned last = 0;
    for (const Stmt* child : llvm::reverse(block.body())) {
      const Stmt* own = child;
      while (isa<SwitchCase, LabelStmt>(own))
        own = isa<LabelStmt>(own) ? cast<LabelStmt>(own)->getSubStmt() : cast<SwitchCase>(own)->getSubStmt();
      const unsigned first = lineBegunBy(own->getBeginLoc());
      const PresumedLoc end = sources_.getPresumedLoc(sources_.getExpansionRange(own->getEndLoc()).getEnd());
      if (first != 0 && end.isValid()) add(own->getBeginLoc(), 'S', {first, std::max(first, end.getLine()), next});
      if (own->getBeginLoc().isMacroID() && !isInBranch) addInMacro(own->getBeginLoc());
      last = std::max(last, first);
      // The further statements of its line come between.
      if (first != 0) next = own == child ? first : 0;
    }
    if (closing != 0) add(block.getRBracLoc(), 'C', {closing, last});
  }

  void visit(const Stmt* statement, bool isInBranch) {
    if (statement == nullptr) return;
    if (const auto* block = dyn_cast<CompoundStmt>(statement)) {
      if (!blocks_.insert(block->getLBracLoc()).second) return;
      addBlock(*block, isInBranch);
    }
    if (isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement) && statement->getBeginLoc().isFileID()) {
      const PresumedLoc at = presumed(statement->getBeginLoc());
      if (at.isValid()) add(statement->getBeginLoc(), 'J', {at.getLine(), at.getColumn()});
    }
    for (const Stmt* child : statement->children()) visit(child, isInBranch || isa<IfStmt, SwitchStmt>(statement));
  }

  const SourceManager& sources_;
  const LangOptions& language_;
  const std::string path_;
  std::vector<const FunctionDecl*> functions_;
  llvm::DenseSet<SourceLocation> blocks_;
  std::map<std::string, std::string> rows_;  // by file
};

}  // namespace

Consumer listStatements(const CompilerInstance& compiler, std::string file) {
  return std::make_unique<StatementLister>(compiler, std::move(file));
}

}  // namespace heddle::front
