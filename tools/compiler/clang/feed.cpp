// Clang's parser pulls each token from the preprocessor, with no step between. So at its first token this takes all
// the others, and hands them back respelt.
#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

class Feed {
 public:
  Feed(CompilerInstance& compiler, Mends mends) : compiler_(compiler), mends_(std::move(mends)) {}

  void operator()(const Token& token) {
    // The preprocessor shows the very token that it is about to return.
    if (!std::exchange(hasBegun_, true)) takeAll(const_cast<Token&>(token));
    if (isParsing_ && next_ != depths_.size() && depths_[next_].first == token.getLocation())
      force(depths_[next_++].second);
  }

 private:
  void takeAll(Token& first) {
    Preprocessor& preprocessor = compiler_.getPreprocessor();
    Tokens taken{first};
    for (unsigned depth = 0; taken.back().isNot(tok::eof); preprocessor.Lex(taken.emplace_back())) {
      const unsigned now = force(0);
      force(now);
      if (now != std::exchange(depth, now)) depths_.emplace_back(taken.back().getLocation(), now);
    }
    force(0);
    tokens_ = respelt(preprocessor, mended(preprocessor, taken, mends_));
    // The parser may look a little past the end.
    tokens_.insert(tokens_.end(), 8, taken.back());
    first = tokens_.front();
    preprocessor.EnterTokenStream(ArrayRef(tokens_).drop_front(), true, false);
    isParsing_ = true;
  }

  // `#pragma clang force_cuda_host_device` takes effect as it is read, and so must be put off until the parser is
  // there. Returns how many were open.
  unsigned force(unsigned depth) const {
    SemaCUDA& rules = compiler_.getSema().CUDA();
    unsigned before = 0;
    while (rules.PopForceHostDevice()) ++before;
    while (depth-- != 0) rules.PushForceHostDevice();
    return before;
  }

  CompilerInstance& compiler_;
  Mends mends_;
  Tokens tokens_;
  std::vector<std::pair<SourceLocation, unsigned>> depths_;  // from this token on
  std::size_t next_ = 0;
  bool hasBegun_ = false;
  bool isParsing_ = false;
};

// Libraries spell __grid_constant__ through a macro of their own, which they leave empty for clang.
class GridConstants : public PPCallbacks {
 public:
  explicit GridConstants(Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void MacroDefined(const Token& name, const MacroDirective* directive) override {
    auto& macro = const_cast<MacroInfo&>(*directive->getMacroInfo());
    if (!macro.tokens_empty() || !name.getIdentifierInfo()->getName().ends_with("GRID_CONSTANT")) return;
    Token keyword = name;
    keyword.setIdentifierInfo(preprocessor_.getIdentifierInfo("__grid_constant__"));
    macro.setDefinitionEndLoc(name.getLocation());
    macro.setTokens(keyword, preprocessor_.getPreprocessorAllocator());
  }

 private:
  Preprocessor& preprocessor_;
};

}  // namespace

void feedParser(CompilerInstance& compiler, Mends mends) {
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<GridConstants>(compiler.getPreprocessor()));
  compiler.getPreprocessor().setTokenWatcher(Feed(compiler, std::move(mends)));
}

}  // namespace heddle::front
