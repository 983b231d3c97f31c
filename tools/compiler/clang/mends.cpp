// The changes that an earlier reading of the file has asked for, each at the token that clang complained of.
#include "edits.h"

using namespace clang;

namespace heddle::front {
namespace {

class Mender : Edits {
 public:
  using Edits::Edits;

  Tokens mend(const Mends& mends) {
    // From the last, so that an emptied body loses the mends within it too.
    for (auto at = static_cast<Index>(tokens_.size()); at-- != 0;) {
      if (const auto mend = mends.find(tokens_[at].getLocation()); mend != mends.end()) apply(mend->second, at);
    }
    return edited();
  }

 private:
  void apply(Mend mend, Index at) {
    switch (mend) {
      case Mend::CountBytes:
        if (is(at, tok::plus, tok::minus)) before(at, "+ ::__heddle::Bytes()");
        if (is(at, tok::plusequal, tok::minusequal)) after(at, "::__heddle::Bytes() +");
        return;
      case Mend::CompareWithNull:
        if (is(at + 1, tok::numeric_constant, tok::kw___null)) after(at, "(void*)");
        return;
      case Mend::ClearArray: return clearArray(at);
      case Mend::NameTemplate: return nameTemplate(at);
      case Mend::NameThis: return before(at, "this->");
      case Mend::NameType: return before(at, "typename");
      case Mend::DropConstexpr:
        while (at > 0 && !is(at, tok::kw_constexpr, tok::semi, tok::r_brace)) --at;
        if (is(at, tok::kw_constexpr)) replace(at, "inline");
        return;
      case Mend::FoldExtent: return foldExtent(at);
      case Mend::EmptyBody: return emptyBody(at);
      case Mend::ShortenPointer: return shortenPointer(at);
    }
  }

  // Clang points at the name, or at the first of the scopes that lead to it.
  void nameTemplate(Index at) {
    if (is(at, tok::coloncolon)) ++at;
    for (Index end = endOfScope(at); is(end, tok::coloncolon); end = endOfScope(at))
      at = end + (is(end + 1, tok::kw_template) ? 2 : 1);
    if (is(at + 1, tok::less) && is(at - 1, tok::coloncolon, tok::period, tok::arrow)) before(at, "template");
  }

  // The token after a name and its template arguments.
  Index endOfScope(Index name) const {
    Index at = name + 1;
    for (int angles = 0; (angles > 0 || is(at, tok::less)) && !endsStatement(at); at = next(at))
      angles += is(at, tok::less) ? 1 : is(at, tok::greater) ? -1 : is(at, tok::greatergreater) ? -2 : 0;
    return at;
  }

  // A cast to a type that is smaller than a pointer goes by way of one that is not.
  void shortenPointer(Index at) {
    if (is(at, tok::l_paren)) return after(partnerOf(at), "(unsigned long)");
    if (is(at, tok::kw_reinterpret_cast)) replace(at, "static_cast");
    while (!is(at, tok::l_paren, tok::eof)) ++at;
    after(at, "(unsigned long)(");
    before(partnerOf(at), ")");
  }

  // GNU C++ can start an array of variable length as zeros. Clang points at its extent.
  void clearArray(Index at) {
    while (!is(at, tok::l_square, tok::eof)) --at;
    const std::string name = nameAt(at - 1).str();
    while (is(at, tok::l_square)) at = next(at);
    const Index open = is(at, tok::equal) ? at + 1 : at;
    const Index close = partnerOf(open);
    const bool isZero = close == open + 2 && is(open + 1, tok::numeric_constant) &&
                        preprocessor_.getSpelling(tokens_[open + 1]).find_first_not_of("0.fF") == std::string::npos;
    if (name.empty() || !is(open, tok::l_brace) || !is(close + 1, tok::semi) || (close != open + 1 && !isZero)) return;
    drop(at, close + 1);
    after(close + 1, "__builtin_memset(" + name + ", 0, sizeof " + name + ");");
  }

  // Before C++23, a reference is no constant, even where only a static member is wanted of it.
  void foldExtent(Index at) {
    while (!is(at, tok::l_square, tok::eof)) ++at;
    for (const Index close = partnerOf(at); at < close; ++at) {
      if (!is(at, tok::identifier) || !is(at + 1, tok::period, tok::arrow) || !is(at + 2, tok::identifier)) continue;
      replace(at, "::__heddle::Pointee<decltype(" + std::string(is(at + 1, tok::period) ? "&" : "+") +
                      nameAt(at).str() + ")>");
      replace(at + 1, "::");
    }
  }

  // From the function's name.
  void emptyBody(Index at) {
    while (!endsStatement(at)) at = next(at);
    if (!is(at, tok::l_brace)) return;
    drop(at + 1, partnerOf(at));
    after(at, "__builtin_unreachable();");
  }
};

}  // namespace

Tokens mended(Preprocessor& preprocessor, const Tokens& tokens, const Mends& mends) {
  return Mender(preprocessor, tokens).mend(mends);
}

}  // namespace heddle::front
