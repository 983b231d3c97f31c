// Whether ptxas would take a statement, by the table in forms.txt.
//
// A line of it is "modifiers : operands : architecture version", and the last two may be left out. "= NAME a ; b"
// makes each later line that has NAME stand for one with a, and one with b.
//
// The modifiers are groups such as a|b, of which the statement has one word each, in any order but for types, layouts
// and state spaces. A group in brackets is optional. An operand is one of these:
//
//   0, 1, 2   a register of the statement's first, second or third type    +0   one that is at least as wide
//   u32, pred a register of that type                                      w0   one that is twice as wide
//   v0, x     as many registers as .v4 or .x4 says                         packed   a register, or a vector of its size
//   a, _, *   an address, the sink, anything                               n    a constant
//
// A > before it makes it a result, and a | after it lets a predicate follow. A constant's value may be limited by =4|8,
// <16 or %32. An operand that ends in ? is optional, and one that ends in /m is there only with the modifier m.
#pragma once
#include <functional>

#include "syntax/parse.h"

namespace heddle::ptx {

struct Target {
  unsigned architecture = 0;  // 90 for sm_90
  bool isSpecific = false;    // as sm_90a is
  unsigned version = 90;      // of PTX; 90 for 9.0
};

struct RegisterType {
  // From a name such as u32.
  static RegisterType named(std::string_view name);

  unsigned bits = 0;  // 1 for a predicate
  char kind = 'b';    // or 'i' for an integer, or 'f'
};

using RegisterTypes = std::function<std::optional<RegisterType>(const std::string&)>;

// Empty if it would, and also where the table has no such opcode, or nowhere has one of the modifiers.
std::string whyIllegal(const Statement& statement, const Target& target, const RegisterTypes& registers);
// Empty if there is such a target, and its version of PTX knows it.
std::string whyIllegal(const Target& target);

}  // namespace heddle::ptx
