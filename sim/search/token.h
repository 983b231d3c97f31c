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

  std::uint64_t seed = 0;  // from which a property draws its inputs
  friend bool operator==(const Identity&, const Identity&) = default;
};

// Inputs from here up name tests, and those below are arguments.
inline constexpr std::uint16_t kFirstTestInput = 1 << 15;
inline constexpr unsigned kTokenVersion = 5;

struct Token {
  Plan plan;
  Identity identity;
  std::optional<Kind> goal;  // the kind of finding that it was given for
  unsigned version = kTokenVersion;
};

// Always in the latest version.
std::string encode(const Token& token);
// Throws BadInput.
Token decodeToken(std::string_view text);
// Throws BadInput if the token is known to be for something else.
void requireIdentity(const Token& token, const Identity& identity);
// Adds to the report of a token's run what could not be checked, and whether its finding failed to recur.
void judgeReplay(const Token& token, Report& report, bool strict);

}  // namespace heddle
