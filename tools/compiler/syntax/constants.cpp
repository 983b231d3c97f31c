#include "syntax/constants.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace heddle::ptx {
namespace {

using Whole = std::int64_t;
using Result = std::optional<Whole>;

struct BinaryOperator {
  std::string_view sign;
  int precedence;
  Result (*apply)(Whole, Whole);
};

constexpr std::uint64_t bitsIn(Whole value) { return value; }
constexpr bool divides(Whole a, Whole b) { return b != 0 && (a != INT64_MIN || b != -1); }

// As in C. Of two signs that start alike, the longer comes first.
#define HEDDLE_ROW(sign, precedence, value)                            \
  BinaryOperator {                                                     \
    sign, precedence, [](Whole a, Whole b) -> Result { return value; } \
  }
constexpr std::array kOperators{HEDDLE_ROW("||", 1, a != 0 || b != 0),
                                HEDDLE_ROW("&&", 2, a != 0 && b != 0),
                                HEDDLE_ROW("|", 3, a | b),
                                HEDDLE_ROW("^", 4, a ^ b),
                                HEDDLE_ROW("&", 5, (a & b)),
                                HEDDLE_ROW("==", 6, a == b),
                                HEDDLE_ROW("!=", 6, a != b),
                                HEDDLE_ROW("<<", 8, bitsIn(a) << (b & 63)),
                                HEDDLE_ROW(">>", 8, a >> (b & 63)),
                                HEDDLE_ROW("<=", 7, a <= b),
                                HEDDLE_ROW(">=", 7, a >= b),
                                HEDDLE_ROW("<", 7, a < b),
                                HEDDLE_ROW(">", 7, a > b),
                                HEDDLE_ROW("+", 9, bitsIn(a) + b),
                                HEDDLE_ROW("-", 9, bitsIn(a) - b),
                                HEDDLE_ROW("*", 10, bitsIn(a) * b),
                                HEDDLE_ROW("/", 10, divides(a, b) ? Result(a / b) : std::nullopt),
                                HEDDLE_ROW("%", 10, b != 0 ? Result(bitsIn(a) % b) : std::nullopt)};
#undef HEDDLE_ROW

class Evaluator {
 public:
  explicit Evaluator(std::string_view text) : rest(text) {}

  Result conditional() {
    const Result condition = binary(1);
    if (!condition || !accept("?")) return condition;
    const Result yes = nested(&Evaluator::conditional);
    const Result no = yes && accept(":") ? nested(&Evaluator::conditional) : std::nullopt;
    return no && *condition != 0 ? yes : no;
  }

  std::string_view rest;

 private:
  bool accept(std::string_view sign) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    return rest.starts_with(sign) && (rest.remove_prefix(sign.size()), true);
  }

  Result nested(Result (Evaluator::*part)()) {
    constexpr int kDeepest = 256;
    const Result value = ++depth_ <= kDeepest ? (this->*part)() : std::nullopt;
    return --depth_, value;
  }

  Result binary(int least) {
    for (Result left = nested(&Evaluator::unary);;) {
      const std::string_view before = rest;
      const auto* found = std::ranges::find_if(kOperators, [&](const auto& one) { return accept(one.sign); });
      const Result right = left && found != kOperators.end() && found->precedence >= least
                               ? binary(found->precedence + 1)
                               : std::nullopt;
      if (!right) return rest = before, left;
      left = found->apply(*left, *right);
    }
  }

  Result unary() {
    for (const std::string_view sign : {"-", "+", "~", "!", "(.s64)", "(.u64)"}) {
      if (!accept(sign)) continue;
      const Result value = nested(&Evaluator::unary);
      if (!value) return value;
      return sign == "-" ? Whole(-bitsIn(*value)) : sign == "~" ? ~*value : sign == "!" ? Whole{*value == 0} : *value;
    }
    if (!accept("(")) return accept("WARP_SZ") ? 32 : literal();
    const Result value = conditional();
    return accept(")") ? value : std::nullopt;
  }

  Result literal() {
    const int mark = rest.size() > 1 && rest[0] == '0' ? std::tolower(rest[1]) : 0;
    const int base = mark == 'x' ? 16 : mark == 'b' ? 2 : mark != 0 ? 8 : 10;
    std::uint64_t value = 0;
    const auto [end, problem] =
        std::from_chars(rest.data() + (base == 16 || base == 2 ? 2 : 0), rest.data() + rest.size(), value, base);
    if (problem != std::errc()) return std::nullopt;
    rest.remove_prefix(end - rest.data());
    if (rest.starts_with('U') || rest.starts_with('u')) rest.remove_prefix(1);
    // Otherwise it is the start of a floating-point number.
    const bool ends = rest.empty() || (std::isalnum(static_cast<unsigned char>(rest[0])) == 0 && rest[0] != '.');
    return ends ? Result(value) : std::nullopt;
  }

  int depth_ = 0;
};

}  // namespace

std::optional<std::int64_t> takeConstant(std::string_view& text) {
  Evaluator evaluator(text);
  const Result value = evaluator.conditional();
  if (value) text = evaluator.rest;
  return value;
}

}  // namespace heddle::ptx
