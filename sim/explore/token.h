// Replay tokens: a plan, and the program that it is for, as a short word. docs/reports.md gives the format.
#pragma once
#include <optional>
#include <string>

#include "heddle/report.h"
#include "schedule/plan.h"

namespace heddle {

// Digests of what a token must be replayed against.
struct Identity {
  std::uint32_t program = 0;
  std::uint16_t input = 0;  // the arguments, or the name of the test

  friend bool operator==(const Identity&, const Identity&) = default;
};

// Inputs from here up name tests, and those below are arguments.
inline constexpr std::uint16_t kFirstTestInput = 1 << 15;

struct Token {
  Plan plan;
  Identity identity;
  std::optional<Kind> goal;  // the kind of finding that it was given for
};

std::string encode(const Token& token);
// Throws BadInput.
Token decodeToken(std::string_view text);
// Throws BadInput if the token is for something else.
void requireIdentity(const Token& token, const Identity& identity);

// From the notes that the compiler left in the program and in the libraries loaded with it.
std::uint32_t digestOfProgram();

}  // namespace heddle
