// The syntax of PTX's statements. It knows no instruction, and nothing of LLVM.
#pragma once
#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "syntax/constants.h"

namespace heddle::ptx {

// The message names what cannot be simulated.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// No assembler would take it.
class Invalid : public Unsupported {
 public:
  using Unsupported::Unsupported;
};

struct Operand {
  enum class Kind : unsigned char { Word, Vector, Pair, Address, Arguments, Sum };
  Kind kind = Kind::Word;
  std::string word;            // a name or a number
  char prefix = 0;             // '!' or '-'
  std::vector<Operand> parts;  // an address is the sum of its parts, or a tensor map and a vector
};

struct Statement {
  std::string name;  // an opcode or a directive with its modifiers, a label with its colon, or a brace
  std::vector<Operand> guard;
  std::vector<Operand> operands;
};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::vector<Statement> parse() {
    std::vector<Statement> statements;
    while (peek() != 0) {
      if (!accept(';')) statements.push_back(statement());
    }
    return statements;
  }

 protected:
  char peek() {
    for (;;) {
      if (rest_.starts_with("// begin inline asm")) inAssembly_ = true;
      if (rest_.starts_with("// end inline asm")) inAssembly_ = false;
      const std::string_view closer = rest_.starts_with("//") ? "\n" : rest_.starts_with("/*") ? "*/" : "";
      if (closer.empty() && (rest_.empty() || std::isspace(static_cast<unsigned char>(rest_.front())) == 0))
        return rest_.empty() ? '\0' : rest_.front();
      rest_.remove_prefix(
          closer.empty() ? 1 : std::min(rest_.size(), std::min(rest_.find(closer, 2), rest_.size()) + closer.size()));
    }
  }
  bool accept(char wanted) {
    const bool found = peek() == wanted;
    if (found) rest_.remove_prefix(1);
    return found;
  }
  [[noreturn]] void fail() const { throw Unsupported("the PTX syntax at '" + std::string(rest_.substr(0, 24)) + "'"); }

  std::string word() {
    peek();
    std::size_t end = 0;
    while (end < rest_.size()) {
      const std::string_view tail = rest_.substr(end);
      if (tail.starts_with("${") || tail.starts_with('<')) {
        end += std::min(tail.find_first_of("}>"), tail.size() - 1) + 1;
      } else if (tail.starts_with("::")) {
        end += 2;
      } else if (std::isalnum(static_cast<unsigned char>(tail.front())) != 0 ||
                 std::string_view("_$%.").find(tail.front()) != std::string_view::npos) {
        ++end;
      } else {
        break;
      }
    }
    if (end == 0) fail();
    return std::string(std::exchange(rest_, rest_.substr(end)).substr(0, end));
  }

  Operand simple() {
    if (const std::optional<std::int64_t> value = (peek(), takeConstant(rest_)))
      return {Operand::Kind::Word, std::to_string(static_cast<std::uint64_t>(*value)), 0, {}};
    const char prefix = accept('!') ? '!' : accept('-') ? '-' : '\0';
    return {Operand::Kind::Word, word(), prefix, {}};
  }
  Operand list(Operand::Kind kind, char separator, char closer) {
    Operand whole{kind, {}, 0, {}};
    do
      whole.parts.push_back(kind == Operand::Kind::Address && accept('{') ? list(Operand::Kind::Vector, ',', '}')
                                                                          : simple());
    while (accept(separator) || (kind == Operand::Kind::Address && (peek() == '-' || accept(','))));
    if (!accept(closer)) fail();
    return whole;
  }
  Operand operand(bool ofCall) {
    if (accept('{')) return list(Operand::Kind::Vector, ',', '}');
    if (accept('[')) return list(Operand::Kind::Address, '+', ']');
    if (ofCall && accept('('))
      return accept(')') ? Operand{Operand::Kind::Arguments} : list(Operand::Kind::Arguments, ',', ')');
    const Operand first = simple();
    if (accept('+')) return {Operand::Kind::Sum, {}, 0, {first, simple()}};
    return accept('|') ? Operand{Operand::Kind::Pair, {}, 0, {first, simple()}} : first;
  }

  Statement statement() {
    if (accept('{')) return {"{", {}, {}};
    if (accept('}')) return {"}", {}, {}};
    Statement made;
    if (accept('@')) made.guard.push_back(simple());
    made.name = word();
    if (accept(':')) return {made.name + ":", {}, {}};
    while (peek() == '.') made.name += word();
    try {
      while (peek() != ';' && peek() != 0 && peek() != '}' && (made.operands.empty() || accept(',')))
        made.operands.push_back(operand(made.name.starts_with("call")));
      if (!accept(';') && peek() != 0) fail();
    } catch (const Unsupported&) {
      throw Unsupported("the PTX instruction " + made.name + " with these operands");
    }
    return made;
  }

  std::string_view rest_;
  bool inAssembly_ = false;  // as a compiler's comments say
};

}  // namespace heddle::ptx
