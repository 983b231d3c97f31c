// A program's tokens, and what is to stand before, after or in place of some of them.
#pragma once
#include "parts.h"

namespace heddle::front {

namespace tok = clang::tok;

class Edits {
 public:
  Edits(clang::Preprocessor& preprocessor, const Tokens& tokens) : preprocessor_(preprocessor), tokens_(tokens) {}

 protected:
  using Index = std::uint32_t;

  Tokens edited() const {
    Tokens result;
    result.reserve(tokens_.size());
    auto kept = tokens_.begin();
    for (const auto& [at, change] : changes_) {
      result.insert(result.end(), std::exchange(kept, tokens_.begin() + at + 1), tokens_.begin() + at);
      llvm::append_range(result, change.before);
      llvm::append_range(result, change.own.value_or(Tokens{tokens_[at]}));
      llvm::append_range(result, change.after);
    }
    result.insert(result.end(), kept, tokens_.end());
    return result;
  }

  // Reading the program.

  tok::TokenKind kindAt(Index at) const { return at < tokens_.size() ? tokens_[at].getKind() : tok::eof; }
  template <class... Kinds>
  bool is(Index at, Kinds... kinds) const {
    return ((kindAt(at) == kinds) || ...);
  }
  llvm::StringRef nameAt(Index at) const {
    return is(at, tok::identifier) ? tokens_[at].getIdentifierInfo()->getName() : "";
  }
  bool endsStatement(Index at) const { return is(at, tok::semi, tok::l_brace, tok::r_brace, tok::eof); }

  int depthAdded(Index at) const {
    return is(at, tok::l_paren, tok::l_square, tok::l_brace)   ? 1
           : is(at, tok::r_paren, tok::r_square, tok::r_brace) ? -1
                                                               : 0;
  }
  // The other bracket of a pair. For any other token, that token.
  Index partnerOf(Index at) const {
    const int step = depthAdded(at);
    for (int depth = step; depth != 0 && !is(at + step, tok::eof);) depth += depthAdded(at += step);
    return at;
  }

  // It steps over a pair of brackets.
  Index next(Index at) const { return (depthAdded(at) > 0 ? partnerOf(at) : at) + 1; }

  // Changing it.

  // The tokens of this text, as if they stood at that place.
  Tokens spell(const std::string& text, Index at) const {
    clang::Token scratch;
    scratch.startToken();
    scratch.setKind(tok::string_literal);
    preprocessor_.CreateString(text, scratch);
    const char* begin = scratch.getLiteralData();
    clang::Lexer lexer(scratch.getLocation(), preprocessor_.getLangOpts(), begin, begin, begin + text.size());
    clang::SourceManager& sources = preprocessor_.getSourceManager();
    const clang::SourceLocation place = tokens_[at].getLocation();
    Tokens made;
    for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof); made.push_back(token)) {
      if (token.is(tok::raw_identifier)) preprocessor_.LookUpIdentifierInfo(token);
      token.setLocation(sources.createExpansionLoc(token.getLocation(), place, place, token.getLength()));
    }
    return made;
  }
  void before(Index at, const std::string& text) { llvm::append_range(changes_[at].before, spell(text, at)); }
  void after(Index at, const std::string& text) { llvm::append_range(changes_[at].after, spell(text, at)); }
  void replace(Index at, const std::string& text) { changes_[at].own = spell(text, at); }
  void drop(Index begin, Index end) {
    while (begin != end) changes_[begin++] = {.own = Tokens{}};
  }

  clang::Preprocessor& preprocessor_;
  const Tokens& tokens_;

 private:
  struct Change {
    Tokens before;
    std::optional<Tokens> own;
    Tokens after;
  };

  std::map<Index, Change> changes_;
};

}  // namespace heddle::front
