#include "syntax/forms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <set>

namespace heddle::ptx {
namespace {

constexpr std::string_view kFormsText =
#include "forms.inc"
    ;

using Parts = std::vector<std::string>;

Parts splitAt(std::string_view text, std::string_view separator) {
  Parts parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

Parts wordsIn(std::string_view text) {
  Parts words = splitAt(text, " ");
  std::erase(words, "");
  return words;
}

struct Form {
  struct Group {
    Parts words;
    bool isOptional;

    bool has(const std::string& word) const {
      return std::ranges::any_of(words, [&](std::string_view own) {
        return own.ends_with('*') ? word.starts_with(own.substr(0, own.size() - 1)) : own == word;
      });
    }
  };

  std::vector<Group> groups;
  Parts operands;
  Target oldest{0, false, 0};
  unsigned goneFrom = ~0U;  // the first architecture that no longer has it
};

Form formFrom(const std::string& line) {
  const Parts columns = splitAt(line + "  :  : ", " : ");
  Form form{.operands = wordsIn(columns[1])};
  for (const std::string& group : wordsIn(columns[0])) {
    const bool isOptional = group.starts_with('[');
    form.groups.push_back({splitAt(isOptional ? group.substr(1, group.size() - 2) : group, "|"), isOptional});
  }
  for (const std::string& need : wordsIn(columns[2])) {
    if (need.starts_with('<')) {
      form.goneFrom = std::stoul(need.substr(1));
    } else if (need[1] == '.') {
      form.oldest.version = 10 * (need[0] - '0') + need[2] - '0';
    } else {
      std::tie(form.oldest.architecture, form.oldest.isSpecific) = std::tuple(std::stoul(need), need.ends_with('a'));
    }
  }
  return form;
}

Parts expandSets(const std::string& text, const std::map<std::string, Parts>& sets) {
  constexpr const char* kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  for (std::size_t end = 0, begin = 0; (begin = text.find_first_of(kCapitals, end)) != std::string::npos;) {
    end = std::min(text.find_first_not_of(kCapitals, begin), text.size());
    const auto set = sets.find(text.substr(begin, end - begin));
    if (set == sets.end()) continue;
    Parts all;
    for (const std::string& rest : expandSets(text.substr(end), sets)) {
      for (const std::string& choice : set->second) all.push_back(text.substr(0, begin).append(choice).append(rest));
    }
    return all;
  }
  return {text};
}

const std::multimap<std::string, Form>& formsByOpcode() {
  static const auto all = [] {
    std::map<std::string, Parts> sets;
    std::multimap<std::string, Form> forms;
    for (const std::string& line : splitAt(kFormsText, "\n")) {
      if (line.starts_with("= ")) {
        const std::size_t end = line.find(' ', 2);
        Parts choices;
        for (const std::string& choice : splitAt(line.substr(end + 1), " ; "))
          std::ranges::copy(expandSets(choice, sets), std::back_inserter(choices));
        sets[line.substr(2, end - 2)] = choices;
      } else if (!line.empty() && !line.starts_with('#')) {
        // An empty column has no space of its own.
        for (const std::string& one : expandSets(fmt::format("{} ", fmt::join(splitAt(line, " "), "  ")), sets)) {
          const Form form = formFrom(one);
          for (const std::string& opcode : form.groups.front().words) forms.emplace(opcode, form);
        }
      }
    }
    return forms;
  }();
  return all;
}

bool isType(const std::string& word) { return RegisterType::named(word).bits != 0; }

bool isInAnyForm(const std::string& word) {
  return std::ranges::any_of(formsByOpcode() | std::views::values, [&](const Form& form) {
    return std::ranges::any_of(form.groups, [&](const Form::Group& group) { return group.has(word); });
  });
}

bool keepsItsPlace(const std::string& word) {
  return isType(word) || word == "row" || word == "col" || word == "global" || word.starts_with("shared");
}

bool hasModifiers(const Form& form, const Parts& words) {
  std::vector<bool> isTaken(form.groups.size());
  std::array<std::size_t, 2> earliest{};  // for a type, and for the others that keep their places
  for (const std::string& word : words) {
    std::size_t& first = earliest[isType(word) ? 0 : 1];
    std::size_t group = keepsItsPlace(word) ? first : 0;
    while (group < isTaken.size() && (isTaken[group] || !form.groups[group].has(word))) ++group;
    if (group == isTaken.size()) return false;
    isTaken[group] = true;
    if (keepsItsPlace(word)) first = group;
  }
  for (std::size_t group = 0; group < isTaken.size(); ++group) {
    if (!isTaken[group] && !form.groups[group].isOptional) return false;
  }
  return true;
}

// Holds a statement's operands to a form's.
class OperandCheck {
 public:
  OperandCheck(const Parts& words, const RegisterTypes& registers) : words_(words), registers_(registers) {
    std::ranges::copy_if(words | std::views::drop(1), std::back_inserter(types_), isType);
  }

  std::string whyNot(const Parts& specs, const std::vector<Operand>& operands) const {
    Parts present;
    for (const std::string& spec : specs) {
      const Parts parts = splitAt(spec, "/");
      if (parts.size() == 1 || std::ranges::find_first_of(words_, splitAt(parts[1], "|")) != words_.end())
        present.push_back(parts[0]);
    }
    for (std::size_t i = present.size(); i-- != 0;) {
      if (!present[i].ends_with('?')) continue;
      present.size() > operands.size() ? void(present.erase(present.begin() + std::ptrdiff_t(i)))
                                       : present[i].pop_back();
    }
    if (present.size() != operands.size()) return fmt::format("cannot have {} operands", operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (const std::string why = whyNot(present[i], operands[i]); !why.empty())
        return fmt::format("needs {} as its operand {}", why, i + 1);
    }
    return {};
  }

 private:
  std::string whyNot(std::string spec, const Operand& operand) const {
    using enum Operand::Kind;
    if (spec == "*") return {};
    if (spec == "a") return operand.kind == Address ? "" : "an address in brackets";
    if (spec == "_") return operand.word == "_" ? "" : "the sink _";
    const bool isResult = spec.starts_with('>');
    if (isResult) spec.erase(0, 1);
    if (const std::size_t bar = spec.find('|'); isResult && bar != std::string::npos) {
      if (operand.kind == Pair)
        return whyNot(">" + spec.substr(0, bar), operand.parts[0]) + whyNot(">pred", operand.parts[1]);
      if (bar + 1 != spec.size()) return "a predicate after a |";
      spec.pop_back();
    }
    if (spec == "packed" || spec == "x" || spec.starts_with('v')) return whyNotVector(spec, operand);
    if (operand.kind == Address || operand.kind == Pair) return "a register";
    if (operand.kind == Vector) return operand.parts.size() == 1 ? whyNot(spec, operand.parts[0]) : "one register";
    const std::size_t limit = std::min(spec.find_first_of("=<%"), spec.size());
    if (!operand.word.empty() && std::isdigit(static_cast<unsigned char>(operand.word[0])) != 0)
      return isResult ? "a register" : whyNotWithin(spec.substr(limit), operand.word);
    const std::optional<RegisterType> own = registers_(operand.word);
    return !own ? "" : spec[0] == 'n' ? "a constant" : whyNotOfType(spec.substr(0, limit), *own);
  }

  static std::string whyNotWithin(const std::string& limit, const std::string& word) {
    if (limit.empty()) return {};
    const std::string rest = limit.substr(1);
    const std::uint64_t value = std::strtoull(word.c_str(), nullptr, 10);
    if (limit[0] == '<') return value < std::stoul(rest) ? "" : "a number below " + rest;
    if (limit[0] == '%') return value % std::stoul(rest) == 0 ? "" : "a multiple of " + rest;
    const Parts allowed = splitAt(rest, "|");
    return std::ranges::count(allowed, word) != 0 ? "" : fmt::format("{}", fmt::join(allowed, " or "));
  }

  std::string whyNotOfType(const std::string& spec, RegisterType own) const {
    RegisterType wanted = RegisterType::named(spec.size() > 2 ? spec : types_.at(spec.back() - '0'));
    if (spec[0] == 'w') wanted.bits *= 2;
    const bool mayBeWider = spec[0] == '+' && (wanted.kind != 'f' || own.kind == 'b');
    if (own.bits != wanted.bits && !(mayBeWider && own.bits > wanted.bits))
      return wanted.bits == 1 ? "a predicate" : fmt::format("a register of {} bits", wanted.bits);
    if (own.kind == 'f' && wanted.kind == 'i') return "an integer register";
    return own.kind == 'i' && wanted.kind == 'f' && wanted.bits >= 32 ? "a floating-point register" : "";
  }

  std::string whyNotVector(const std::string& spec, const Operand& operand) const {
    const std::vector<Operand> parts = operand.kind == Operand::Kind::Vector ? operand.parts : std::vector{operand};
    const auto named = std::ranges::find_if(
        words_, [](const std::string& word) { return word.size() == 2 && (word[0] == 'v' || word[0] == 'x'); });
    const std::size_t count = named != words_.end() ? named->back() - '0' : spec == "packed" ? parts.size() : 1;
    if (parts.size() != count) return fmt::format("{} registers", count);
    const unsigned share = RegisterType::named(types_.at(0)).bits / count;
    const std::string each = spec == "x"                           ? "b32"
                             : spec != "packed"                    ? "+0"
                             : named != words_.end() || count == 1 ? "0"
                                                                   : fmt::format("b{:02}", share);
    for (const Operand& part : parts) {
      if (std::string why = whyNot(each, part); !why.empty()) return why;
    }
    return {};
  }

  const Parts& words_;
  const RegisterTypes& registers_;
  Parts types_;
};

std::string whyNotFor(const Target& target, const Form& form, const Parts& words) {
  unsigned oldest = form.oldest.architecture;
  for (const std::string& word : words) {
    if (word.ends_with("cluster") || (word == "b128" && words[0] == "atom")) oldest = std::max(oldest, 90U);
    if (word.starts_with("bf16") || word == "tf32")
      oldest = std::max(oldest, words[0] == "atom" || words[0] == "red" ? 90U : 80U);
  }
  if (form.oldest.isSpecific && !target.isSpecific) return fmt::format("needs -arch=sm_{}a", oldest);
  if (oldest > target.architecture) return fmt::format("needs -arch=sm_{} or later", oldest);
  if (target.architecture >= form.goneFrom) return fmt::format("is gone from sm_{} on", form.goneFrom);
  const unsigned version = form.oldest.version;
  return version > target.version ? fmt::format("needs .version {}.{} or later", version / 10, version % 10) : "";
}

}  // namespace

RegisterType RegisterType::named(std::string_view name) {
  static const std::map<std::string_view, RegisterType> others{
      {"pred", {1}},   {"f16x2", {32}}, {"bf16", {16}}, {"bf16x2", {32}}, {"tf32", {32}},   {"u16x2", {32}},
      {"s16x2", {32}}, {"e4m3", {8}},   {"e5m2", {8}},  {"e4m3x2", {16}}, {"e5m2x2", {16}}, {"b1024", {0}}};
  if (const auto other = others.find(name); other != others.end()) return other->second;
  if (name.size() < 2 || name.size() > 4 || name.find_first_of("bsuf") != 0 ||
      name.find_first_not_of("0123456789", 1) != std::string::npos)
    return {};
  return {static_cast<unsigned>(std::stoul(std::string(name.substr(1)))),
          name[0] == 's' || name[0] == 'u' ? 'i' : name[0]};
}

std::string whyIllegal(const Statement& statement, const Target& target, const RegisterTypes& registers) {
  Parts words = splitAt(statement.name, ".");
  std::vector<Operand> operands = statement.operands;
  // Hints for the caches may stand almost anywhere.
  if (std::ranges::count(words, "L2::cache_hint") != 0 && !operands.empty()) operands.pop_back();
  std::erase_if(words, [](const std::string& word) { return word.starts_with("L1::") || word.starts_with("L2::"); });
  if (words.empty()) return {};
  // Up to PTX 3.1, this need not say how it rounds.
  if (target.version <= 31 && words.front() == "mad" && words.back() == "f32" &&
      std::ranges::none_of(words, [](const std::string& word) { return word.starts_with('r'); }))
    words.emplace_back("rn");
  const auto [first, last] = formsByOpcode().equal_range(words.front());
  std::string why;
  for (const Form& form : std::ranges::subrange(first, last) | std::views::values) {
    if (!hasModifiers(form, words)) continue;
    const std::string ofOperands = OperandCheck(words, registers).whyNot(form.operands, operands);
    if (ofOperands.empty() && (why = whyNotFor(target, form, words)).empty()) return {};
    if (why.empty()) why = ofOperands;
  }
  // It may be of a later PTX, and is then refused when it is reached.
  if (first == last || (why.empty() && !std::ranges::all_of(words, isInAnyForm))) return {};
  return fmt::format("{} {}", statement.name,
                     why.empty() ? "has modifiers that do not go together, or lacks one" : why);
}

std::string whyIllegal(const Target& target) {
  static const std::map<unsigned, unsigned> firstVersions{{70, 60}, {72, 61}, {75, 63}, {80, 70}, {86, 71},
                                                          {87, 74}, {88, 90}, {89, 78}, {90, 78}};
  const auto first = firstVersions.find(target.architecture);
  if (first == firstVersions.end())
    return target.architecture > 70 && target.architecture < 100 ? fmt::format("there is no sm_{}", target.architecture)
                                                                 : "";
  return target.version < (target.isSpecific ? 80 : first->second) ? "its .version is older than its .target" : "";
}

}  // namespace heddle::ptx
