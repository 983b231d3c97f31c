#include "search/token.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/digest.h"
#include "base/findings.h"
#include "base/refusal.h"
#include "schedule/strategy.h"

namespace heddle {
namespace {

constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr std::size_t kCheckLength = 5;

[[noreturn]] void damaged() { throw BadInput("the replay token is damaged: copy the whole of it from the report"); }

// A number is a run of letters, each with four bits of it, lowest first, and a fifth that says whether more follow.
void write(std::string& text, std::uint64_t value) {
  for (; value > 15; value >>= 4) text += kAlphabet[16 | (value & 15)];
  text += kAlphabet[value];
}

template <class T>
T read(std::string_view& text) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 4) {
    const std::size_t digit = text.empty() || shift >= 64 ? std::string_view::npos : kAlphabet.find(text.front());
    if (digit == std::string_view::npos) damaged();
    text.remove_prefix(1);
    value |= (digit & 15) << shift;
    if (digit < 16) break;
  }
  if (value > std::numeric_limits<T>::max()) damaged();
  return static_cast<T>(value);
}

// A bit for each option of the machine that is not the usual one, and then their values. A switch has no value.
#define HEDDLE_VISIT(type, field, ...) visit(machine.field, Machine{}.field, std::uint64_t{1} << row++);
template <class Visit>
void forEachOption(Machine& machine, Visit visit) {
  unsigned row = 0;
  HEDDLE_MACHINE_OPTIONS(HEDDLE_VISIT)
}

std::string checkOf(std::string_view body, unsigned version) {
  std::string check;
  for (std::uint64_t digest = mixText(version - 1, body); check.size() < kCheckLength; digest >>= 5)
    check += kAlphabet[digest & 31];
  return check;
}

unsigned takeVersion(std::string_view& text) {
  const std::size_t dash = text.find_first_not_of("0123456789", 1);
  if (!text.starts_with('h') || dash < 2 || dash == std::string_view::npos || text[dash] != '-') damaged();
  const std::string_view version = text.substr(1, dash - 1);
  if (version != "1" && version != "3" && version != "4" && version != "5")
    throw BadInput(
        fmt::format("the replay token has version {}, and this heddle reads only versions 1, 3, 4 and 5", version));
  text.remove_prefix(dash + 1);
  return version[0] - '0';
}

}  // namespace

std::string encode(const Token& token) {
  Machine machine = token.plan.machine;
  std::uint64_t unusual = 0;
  Numbers values;
  forEachOption(machine, [&]<class T>(T value, T usual, std::uint64_t bit) {
    if (value == usual) return;
    unusual |= bit;
    if constexpr (!std::is_same_v<T, bool>) values.push_back(value);
  });
  const Numbers head{token.identity.program,
                     token.identity.input,
                     token.goal ? static_cast<unsigned>(*token.goal) + 1 : 0,
                     unusual,
                     static_cast<std::uint64_t>(token.plan.strategy),
                     token.identity.seed};
  std::string body;
  for (const Numbers* numbers : {&head, &std::as_const(values), &token.plan.numbers}) {
    for (const std::uint64_t number : *numbers) write(body, number);
  }
  return fmt::format("h{}-{}{}", kTokenVersion, body, checkOf(body, kTokenVersion));
}

Token decodeToken(std::string_view text) {
  Token token{.version = takeVersion(text)};
  if (text.size() <= kCheckLength) damaged();
  std::string_view body = text.substr(0, text.size() - kCheckLength);
  if (checkOf(body, token.version) != text.substr(body.size())) damaged();

  token.identity.program = read<std::uint32_t>(body);
  token.identity.input = read<std::uint16_t>(body);
  const auto goal = read<std::uint8_t>(body);
  if (goal != 0) token.goal = static_cast<Kind>(goal - 1);
  auto unusual = read<std::uint64_t>(body);
  token.plan.strategy = StrategyId{read<std::uint8_t>(body)};
  if (token.version >= 4) token.identity.seed = read<std::uint64_t>(body);
  forEachOption(token.plan.machine, [&]<class T>(T& value, T usual, std::uint64_t bit) {
    if ((std::exchange(unusual, unusual & ~bit) & bit) == 0) return;
    if constexpr (std::is_same_v<T, bool>) {
      value = !usual;
    } else {
      value = read<T>(body);
    }
  });
  if (token.version == 1) token.plan.machine.overlap = kOverlapIfStalled;
  if (token.version < 4) token.plan.machine.isBeforeVersion4 = true;
  if (token.version < 5) token.plan.machine.isBeforeVersion5 = true;
  while (!body.empty()) token.plan.numbers.push_back(read<std::uint64_t>(body));
  if (goal > kKindCount || unusual != 0 || !token.plan.machine.isValid() || !makeScheduler(token.plan))
    throw BadInput("the replay token names a schedule that this heddle does not know; it may be from a later one");
  return token;
}

void requireIdentity(const Token& token, const Identity& identity) {
  // Version 1 digested heddle's own headers too, so its digest says nothing about today's build.
  if (token.version > 1 && token.identity.program != identity.program) {
    throw BadInput(
        "the replay token is for another program, or for this one before it changed: explore again for a new token");
  }
  if (token.identity.input != identity.input)
    throw BadInput("the replay token is for this program with other arguments, or for another test");
}

void judgeReplay(const Token& token, Report& report, bool strict) {
  if (token.version == 1) {
    report.notices.emplace_back(
        "The token has version 1, so heddle cannot tell whether the program has changed since. It was replayed as it "
        "is.");
  }
  if (!token.goal || !report.refusal.empty() || report.find(*token.goal) != nullptr ||
      std::ranges::count(report.accepted, *token.goal, &Finding::kind) != 0)
    return;
  const std::string what =
      fmt::format("token was given for a finding of the kind {}, and this run has none", name(*token.goal));
  if (fails(report, strict)) {
    report.notices.push_back("The " + what + ".");
  } else {
    report.refusal = "the " + what + ": the program, its input or its host's behaviour has changed";
  }
}

}  // namespace heddle
