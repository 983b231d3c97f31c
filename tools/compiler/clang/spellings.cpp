// What nvcc lets a program spell in a way that clang rejects. Each rule looks at the token that the program has come
// to, and notes what is to stand before, after or in place of the tokens around it.
#include <clang/Lex/LiteralSupport.h>
#include <llvm/ADT/StringExtras.h>

#include "edits.h"

using namespace clang;

namespace heddle::front {
namespace {

class Speller : Edits {
 public:
  using Edits::Edits;

  Tokens respell() {
    for (Index at = 0; at < tokens_.size(); ++at) applyRules(at);
    return edited();
  }

 private:
  void applyRules(Index at) {
    switch (kindAt(at)) {
      case tok::l_brace: isOnDevice_.push_back(spaces_ == kDevice || (spaces_ == 0 && isOnDevice_.back())); break;
      case tok::r_brace: isOnDevice_.resize(std::max<std::size_t>(isOnDevice_.size(), 2) - 1); break;
      case tok::semi: break;
      case tok::kw___attribute: return noteSpaces(at);
      case tok::less:
      case tok::lessless:
      case tok::lesslessless: return mendLaunch(at);
      case tok::annot_pragma_loop_hint: return siftLoopHint(at);
      case tok::hash: return dropPragmaOfMacro(at);
      case tok::kw_alignas: return respellAlignas(at);
      case tok::kw_asm: return mendAsm(at);
      case tok::kw_default: return freeDefaulted(at);
      case tok::kw_operator: return nameTemplateOperator(at);
      case tok::kw_constexpr:
      case tok::kw_static_assert: return reachConstantsWithoutThis(at);
      case tok::kw_typedef: return renameStandardTypedef(at);
      case tok::identifier: return foldAlignment(at);
      default: return;
    }
    spaces_ = 0;
  }

  // The rules.

  void noteSpaces(Index at) {
    for (Index word = at + 3, end = partnerOf(at + 1); word < end; word = next(word)) {
      const StringRef name = nameAt(word);
      spaces_ |= name == "host" ? kHost : name == "device" || name == "global" ? kDevice : 0;
      if (name == "host" || name == "device") lastSpace_ = word;
    }
  }

  // nvcc ignores the spaces of a function that is defaulted.
  void freeDefaulted(Index at) {
    if (is(at - 1, tok::equal) && (spaces_ == kHost || spaces_ == kDevice))
      after(lastSpace_, spaces_ == kHost ? ", device" : ", host");
  }

  // The token after three signs of this kind, however they are grouped. Editors put spaces among them. It is 0 if
  // there are not three.
  Index afterThree(Index at, std::array<tok::TokenKind, 3> byLength) const {
    std::ptrdiff_t count = 0;
    for (; count < 3 && llvm::is_contained(byLength, kindAt(at)); ++at)
      count += llvm::find(byLength, kindAt(at)) - byLength.begin() + 1;
    return count == 3 ? at : 0;
  }

  void mendLaunch(Index open) {
    const Index first = afterThree(open, {tok::less, tok::lessless, tok::lesslessless});
    if (first == 0 || is(open - 1, tok::kw_operator)) return;
    Index close = first;
    Index arguments = 0;
    for (; !is(close, tok::semi, tok::eof) && depthAdded(close) >= 0; close = next(close)) {
      arguments = afterThree(close, {tok::greater, tok::greatergreater, tok::greatergreatergreater});
      if (arguments != 0 && is(arguments, tok::l_paren)) break;
    }
    if (arguments == 0 || !is(arguments, tok::l_paren)) return;
    if (first != open + 1) replace(open, "<<<"), drop(open + 1, first);
    if (arguments != close + 1) replace(close, ">>>"), drop(close + 1, arguments);
    for (Index at = first; at != close; at = next(at)) {
      if (is(at, tok::l_brace) && (at == first || is(at - 1, tok::comma))) before(at, "dim3");
    }
    if (!isOnDevice_.back()) return;
    // Clang lets only code of both sides launch.
    before(startOfKernel(open), "::__heddle::nested([&]() __attribute__((host, device)) {");
    after(partnerOf(arguments), "; })");
  }

  Index startOfKernel(Index open) const {
    Index at = open;
    do {
      if (at != open) --at;  // the ::, the . or the ->
      for (int angles = 0; !is(at - 1, tok::eof);) {
        angles += is(at - 1, tok::greater)                 ? 1
                  : is(at - 1, tok::greatergreater)        ? 2
                  : is(at - 1, tok::greatergreatergreater) ? 3
                  : is(at - 1, tok::less)                  ? -1
                                                           : 0;
        if (angles == 0 && !is(at - 1, tok::less, tok::r_square)) break;
        at = depthAdded(at - 1) < 0 ? partnerOf(at - 1) : at - 1;
      }
      if (is(at - 1, tok::identifier) || (at == open && is(at - 1, tok::r_paren))) at = partnerOf(at - 1);
    } while (is(at - 1, tok::coloncolon, tok::period, tok::arrow));
    return at;
  }

  // nvcc takes any count, any number of hints, and a hint before any statement. Of the count, only 1 matters here.
  void siftLoopHint(Index at) {
    auto& hint = *static_cast<PragmaLoopHintInfo*>(tokens_[at].getAnnotationValue());
    if (!hint.PragmaName.getIdentifierInfo()->getName().ends_with("unroll")) return;
    const bool isNumber = hint.Toks.size() == 2 && hint.Toks[0].is(tok::numeric_constant);
    if (!is(at + 1, tok::kw_for, tok::kw_while, tok::kw_do) ||
        (isNumber && preprocessor_.getSpelling(hint.Toks[0]) == "0"))
      return drop(at, at + 1);
    if (!isNumber) hint.Toks = {};
  }

  // As from `#define UNROLL #pragma unroll`.
  void dropPragmaOfMacro(Index at) {
    if (nameAt(at + 1) != "pragma" || !nameAt(at + 2).ends_with("unroll")) return;
    drop(at, is(at + 3, tok::numeric_constant, tok::l_paren) ? partnerOf(at + 3) + 1 : at + 3);
  }

  // C++ wants alignas before a declaration's other words. C's keyword may stand among them.
  void respellAlignas(Index at) {
    const bool followsSpace = is(at - 1, tok::r_paren) && is(partnerOf(at - 1) - 1, tok::kw___attribute) &&
                              !is(partnerOf(at - 1) - 2, tok::kw_struct, tok::kw_class, tok::kw_union, tok::kw_enum) &&
                              !is(partnerOf(at + 1) + 1, tok::semi, tok::equal, tok::comma, tok::l_brace);
    if (followsSpace || is(at - 1, tok::kw_static, tok::kw_extern, tok::kw_const, tok::kw_volatile))
      replace(at, "_Alignas");
  }

  // Operands need no comma between them.
  void mendAsm(Index open) {
    do ++open;
    while (is(open, tok::kw_volatile, tok::kw_inline));
    if (!is(open, tok::l_paren)) return;
    Index colon = open + 1;
    while (is(colon, tok::string_literal)) ++colon;
    if (colon == open + 1 || !is(colon, tok::colon, tok::coloncolon)) return;
    unsigned operands = 0;
    for (Index at = colon, close = partnerOf(open); at < close; at = next(at)) {
      if (!is(at, tok::string_literal) || !is(at + 1, tok::l_paren)) continue;
      if (is(at - 1, tok::r_paren)) before(at, ",");
      operands += StringRef(tokens_[at].getLiteralData(), tokens_[at].getLength()).contains('+') ? 2 : 1;
    }
    const StringLiteralParser text(ArrayRef<Token>(tokens_).slice(open + 1, colon - open - 1), preprocessor_);
    const std::string escaped = withRegistersEscaped(text.GetString(), operands);
    if (text.hadError || escaped == text.GetString()) return;
    replace(open + 1, "R\"ptx(" + escaped + ")ptx\"");
    drop(open + 2, colon);
  }

  // A register may have one percent sign. An operand that is not there passes for a register, and so is an error only
  // in a function that is used.
  static std::string withRegistersEscaped(StringRef text, unsigned operands) {
    std::string escaped;
    for (std::size_t at = 0; at < text.size(); ++at) {
      escaped += text[at];
      if (text[at] != '%' || at + 1 == text.size()) continue;
      StringRef rest = text.substr(at + 1);
      unsigned number = 0;
      const bool isRegister = (llvm::isAlpha(rest[0]) || rest[0] == '_') &&
                              (rest.size() == 1 || (!llvm::isDigit(rest[1]) && rest[1] != '['));
      if (rest[0] == '%') ++at;
      if (rest[0] == '%' || isRegister || (!rest.consumeInteger(10, number) && number >= operands)) escaped += '%';
    }
    return escaped;
  }

  // Clang 19 crashes on an alignment that is a constant only by way of a reference, as std::min gives one.
  void foldAlignment(Index at) {
    if (nameAt(at) != "__builtin_assume_aligned" || !is(at + 1, tok::l_paren)) return;
    const Index close = partnerOf(at + 1);
    std::vector<Index> commas;
    for (at += 2; at < close; at = next(at)) {
      if (is(at, tok::comma)) commas.push_back(at);
    }
    if (commas.size() == 1) after(commas[0], "::__heddle::kFolded<("), before(close, ")>");
  }

  void nameTemplateOperator(Index at) {
    if (is(at - 1, tok::period, tok::arrow) && is(at + 1, tok::l_paren, tok::l_square) && is(at + 3, tok::less))
      before(at, "template");
  }

  // Before C++23, `this` is no constant, even where only a static member is wanted of it.
  void reachConstantsWithoutThis(Index start) {
    const bool isCondition = is(start + 1, tok::l_paren);
    Index at = start + 1;
    while (!isCondition && !endsStatement(at) && !is(at, tok::equal, tok::l_paren)) ++at;
    if (!isCondition && (!is(at, tok::equal) || is(at - 1, tok::kw_operator))) return;
    for (const Index end = isCondition ? partnerOf(at) : tokens_.size(); at < end && !endsStatement(at); ++at) {
      if (is(at, tok::kw_decltype, tok::kw_sizeof, tok::kw_noexcept)) at = partnerOf(at + 1);
      if (is(at, tok::kw_this) && is(at + 1, tok::arrow) && is(at + 2, tok::identifier))
        replace(at, "::__heddle::Pointee<decltype(this)>"), replace(at + 1, "::");
    }
  }

  // NVRTC has no <stdint.h>, so programs define its names themselves.
  void renameStandardTypedef(Index at) {
    if (!isNvrtc_ || isOnDevice_.size() != 1 ||
        preprocessor_.getSourceManager().isInSystemHeader(tokens_[at].getLocation()))
      return;
    while (!endsStatement(at + 1)) ++at;
    StringRef stem = nameAt(at);
    if (!stem.consume_back("_t")) return;
    stem.consume_front("u");
    if (llvm::is_contained({"int8", "int16", "int32", "int64", "intptr", "intmax", "size", "ssize", "ptrdiff"}, stem))
      replace(at, "__heddle_own_" + nameAt(at).str());
  }

  static constexpr unsigned kHost = 1;
  static constexpr unsigned kDevice = 2;

  const bool isNvrtc_ = preprocessor_.isMacroDefined("__CUDACC_RTC__");
  unsigned spaces_ = 0;  // that have been named since the last brace or semicolon
  Index lastSpace_ = 0;
  std::vector<bool> isOnDevice_{false};  // for each open brace
};

}  // namespace

Tokens respelt(Preprocessor& preprocessor, const Tokens& tokens) { return Speller(preprocessor, tokens).respell(); }

}  // namespace heddle::front
