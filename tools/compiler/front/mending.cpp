#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "front/compile.h"

namespace heddle {
namespace {

constexpr auto npos = std::string::npos;

// `__shared__ T name[N];` becomes a typedef, storage for it, and a reference, all on the same line.
void leaveUnconstructed(std::string& text, std::size_t at) {
  constexpr std::string_view kQualifier = "__shared__";
  const std::size_t nameEnd = text.find_first_of("[;,= \t\r\n", at);
  const std::size_t end = text.find(';', at);
  const std::size_t start = text.find_last_of(";{}\n", at) + 1;
  const std::size_t qualifier = text.find(kQualifier, start);
  if (end == npos || qualifier > at || text.find("__heddle_storage", at) < end || text.find('=', at) < end) return;
  const std::string name = text.substr(at, nameEnd - at);
  std::string before = text.substr(start, at - start);
  before.erase(qualifier - start, kQualifier.size());
  if (const std::size_t word = before.find("static "); word != npos) before.erase(word, 7);
  text.replace(
      start, end + 1 - start,
      fmt::format(
          "typedef {1}{0}__heddle_type{2}; __shared__ ::__heddle::Unconstructed<{0}__heddle_type> {0}__heddle_storage; "
          "static constexpr {0}__heddle_type& {0} = {0}__heddle_storage.value;",
          name, before, text.substr(nameEnd, end - nameEnd)));
}

// In device code, a launch becomes the body of a lambda that `nested` calls.
void nestLaunch(std::string& text, std::size_t at) {
  constexpr std::string_view kOpening = "::__heddle::nested([&]() __attribute__((host, device)) { ";
  const std::size_t open = text.find("<<<", at);
  std::size_t end = text.find('(', text.find(">>>", open));
  if (end == npos || text.find_first_of(";{}", at) < open) return;
  for (int depth = 1; depth != 0; depth += text[end] == '(' ? 1 : -1) {
    if (end = text.find_first_of("()", end + 1); end == npos) return;
  }
  while (at != 0 && (std::isalnum(text[at - 1]) != 0 || text[at - 1] == '_' || text[at - 1] == ':')) --at;
  if (!std::string_view(text).substr(0, at).ends_with(kOpening)) text.insert(end + 1, "; })").insert(at, kOpening);
}

// nvcc needs no comma between the operands of inline PTX.
void separateOperands(std::string& text, std::size_t at) {
  static const std::regex operand(R"("[=+]?[a-z]"\s*\()");
  if (std::regex_search(text.cbegin() + at, text.cend(), operand, std::regex_constants::match_continuous))
    text.insert(at, ",");
}

// C++ wants alignas before a declaration's other words. C's keyword may stand among them.
void respellAlignas(std::string& text, std::size_t /*at*/) {
  static const std::regex late(
      R"(\b(__shared__|__device__|__constant__|__managed__|static|extern|const|volatile)(\s+)alignas\b)");
  text = std::regex_replace(text, late, "$1$2_Alignas");
}

// Editors that know only C++ put spaces into a launch's brackets.
void joinBrackets(std::string& text, std::size_t /*at*/) {
  static const std::regex launch(R"(<[ \t]*<[ \t]*<([^;<=][^;]{0,400}?)>[ \t]*>[ \t]*>(?=[\s\\]*\())");
  const std::string original = text;
  for (std::sregex_iterator match(original.begin(), original.end(), launch); match != std::sregex_iterator(); ++match) {
    const std::string inside = fmt::format("{:{}}", "", match->length() - match->length(1) - 6) + match->str(1);
    const std::string_view before(original.data(), match->position());
    if (!before.ends_with("operator")) text.replace(match->position(), match->length(), "<<<" + inside + ">>>");
  }
}

// Unrolling changes nothing that heddle checks.
void dropUnrolling(std::string& text, std::size_t /*at*/) {
  static const std::regex directive(R"(#[ \t]*pragma[ \t]+unroll\b)");
  static const std::regex written(R"((_Pragma\s*\(\s*")unroll\b)");
  text = std::regex_replace(std::regex_replace(text, directive, "//"), written, "$1ignore");
}

// In inline PTX, nvcc lets a special register have one percent sign.
void escapeRegisters(std::string& text, std::size_t at) {
  static const std::regex single(R"(([^%])%([a-z_]{3}))");
  const std::size_t begin = text.rfind('"', at);
  const std::size_t length = text.find('"', at + 1) - begin;
  if (begin != npos) text.replace(begin, length, std::regex_replace(text.substr(begin, length), single, "$1%%$2"));
}

struct Remedy {
  const char* complaint;  // the start of clang's error, or of one of its notes
  void (*apply)(std::string& text, std::size_t at);
  bool isLocal = false;  // it mends the place that the error names, and not the whole file
};

constexpr std::array kRemedies{
    Remedy{"initialization is not supported for __shared__", leaveUnconstructed, true},
    Remedy{"reference to __global__ function", nestLaunch, true},
    Remedy{"candidate function not viable: call to __global__ function from", nestLaunch, true},
    Remedy{"expected ')'", separateOperands, true},
    Remedy{"invalid % escape in inline assembly", escapeRegisters, true},
    Remedy{"an attribute list cannot appear here", respellAlignas},
    Remedy{"'alignas' attribute cannot be applied to types", respellAlignas},
    Remedy{"expected expression", joinBrackets},
    Remedy{"expected '>>>'", joinBrackets},
    Remedy{"expected expression", dropUnrolling},
    Remedy{"embedding a #pragma directive", dropUnrolling},
    Remedy{"expected a for, while, or do-while loop to follow", dropUnrolling},
    Remedy{"invalid value '", dropUnrolling},
    Remedy{"invalid argument of type", dropUnrolling},
    Remedy{"incompatible directives", dropUnrolling},
    Remedy{"duplicate directives", dropUnrolling},
    Remedy{"expression is not an integral constant expression", dropUnrolling},
    Remedy{"use of undeclared identifier", dropUnrolling},
};

struct Errand {
  unsigned line;
  unsigned column;
  const Remedy* remedy;

  // The end of a file comes first, so that no edit moves the place of another.
  auto key() const { return std::tuple(remedy->isLocal, line, column, remedy); }
  bool operator<(const Errand& other) const { return key() > other.key(); }
};

// An error's places are its own, and those in the macros that it came from.
std::map<std::string, std::set<Errand>> errandsOf(const std::string& messages) {
  static const std::regex diagnostic(R"((.*):(\d+):(\d+): (error|note): )");
  std::map<std::string, std::set<Errand>> errands;
  std::vector<std::tuple<std::string, unsigned, unsigned>> places;
  std::vector<const Remedy*> remedies;
  std::istringstream lines(messages);
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    line.resize(std::min<std::size_t>(line.size(), 2000));
    if (!std::regex_search(line, match, diagnostic, std::regex_constants::match_continuous)) continue;
    const std::string text = match.suffix();
    if (match[4] == "error") places.clear(), remedies.clear();
    if ((match[4] == "error" || text.starts_with("expanded from macro")) &&
        std::filesystem::is_regular_file(match.str(1)))
      places.emplace_back(match[1], std::stoi(match[2]), std::stoi(match[3]));
    for (const Remedy& row : kRemedies) {
      if (text.starts_with(row.complaint)) remedies.push_back(&row);
    }
    for (const Remedy* remedy : remedies) {
      for (const auto& [file, number, column] : places)
        errands[file].insert(remedy->isLocal ? Errand{number, column, remedy} : Errand{0, 0, remedy});
    }
  }
  return errands;
}

}  // namespace

bool MendedSources::mend(const std::string& messages) {
  bool mended = false;
  for (const auto& [file, errands] : errandsOf(messages)) {
    const std::string before = texts_.contains(file) ? texts_[file] : readFile(file);
    std::string text = before;
    for (const auto& [line, column, remedy] : errands) {
      std::size_t at = 0;
      for (unsigned i = 1; i < line; ++i) at = text.find('\n', at) + 1;
      remedy->apply(text, at + column - 1);
    }
    if (text == before) continue;
    texts_[file] = text;
    mended = true;
  }
  return mended;
}

Words MendedSources::flags(Scratch& scratch) const {
  Words flags;
  for (const auto& [file, text] : texts_) {
    const std::string copy = scratch.file(".cu");
    std::ofstream(copy, std::ios::binary) << text;
    flags += {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)};
  }
  return flags;
}

}  // namespace heddle
