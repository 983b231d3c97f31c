#include "front/remedies.h"

#include <fmt/format.h>

#include <array>
#include <regex>

#include "base/programs.h"

namespace heddle {
namespace {

constexpr auto npos = std::string::npos;

bool isInName(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Replaces the pattern if it stands at that place.
void replaceAt(std::string& text, std::size_t at, const std::regex& pattern, const char* replacement) {
  std::smatch match;
  if (std::regex_search(text.cbegin() + at, text.cend(), match, pattern, std::regex_constants::match_continuous))
    text.replace(at, match.length(), match.format(replacement));
}

// `__shared__ T name[N];` becomes a typedef, storage for it, and a reference, all on the same line.
void leaveUnconstructed(std::string& text, std::size_t at) {
  constexpr std::string_view kQualifier = "__shared__";
  constexpr std::string_view kTypedef = "typedef\t  ";  // as long, so that no other declarator moves
  const std::size_t nameEnd = text.find_first_of("[;,= \t\r\n", at);
  const std::size_t end = text.find(';', at);
  const std::size_t start = text.find_last_of(";{}\n", at) + 1;
  const std::size_t qualifier = std::min(text.find(kQualifier, start), text.find(kTypedef, start));
  if (end == npos || qualifier > at || text.find("__heddle_storage", at) < end || text.find('=', at) < end) return;
  text.insert(end + 1, fmt::format(" __shared__ ::__heddle::Unconstructed<{0}__heddle_type> {0}__heddle_storage; "
                                   "static constexpr {0}__heddle_type& {0} = {0}__heddle_storage.value;",
                                   text.substr(at, nameEnd - at)));
  text.insert(nameEnd, "__heddle_type").replace(qualifier, kQualifier.size(), kTypedef);
  if (const std::size_t word = text.find("static ", start); word < at) text.replace(word, 6, 6, ' ');
}

// The launch gives the size of dynamic shared memory, whatever the declaration says.
void dropExtent(std::string& text, std::size_t at) {
  static const std::regex extent(R"(([^;\[\n]*)\[[^\]\n]+\])");
  replaceAt(text, at, extent, "$1[]");
}

// Where a function's name begins, with the classes and namespaces that qualify it.
std::size_t startOfName(const std::string& text, std::size_t at) {
  while (std::string_view(text).substr(0, at).ends_with("::")) {
    at -= 2;
    for (int depth = 0; at != 0 && (depth != 0 || text[at - 1] == '>' || isInName(text[at - 1])); --at)
      depth += text[at - 1] == '>' ? 1 : text[at - 1] == '<' ? -1 : 0;
  }
  return at;
}

// For nvcc, a function has the execution spaces of all its declarations. For clang, they declare different functions.
constexpr std::string_view kOnDevice = "__attribute__((device)) ";
constexpr std::string_view kOnBoth = "__attribute__((host, device)) ";

void allowBothSides(std::string& text, std::size_t at) {
  at = startOfName(text, at);
  if (!std::string_view(text).substr(0, at).ends_with(kOnBoth)) text.insert(at, kOnBoth);
}

// Clang does not say which spaces the first declaration has. So one round tries the device, and the next both.
void allowAnotherSide(std::string& text, std::size_t at) {
  const std::string_view before = std::string_view(text).substr(0, startOfName(text, at));
  if (before.ends_with(kOnDevice) || before.ends_with(kOnBoth)) return allowBothSides(text, at);
  text.insert(before.size(), kOnDevice);
}

// nvcc ignores the spaces of a function that is defaulted where it is declared.
void freeDefaulted(std::string& text, std::size_t at) {
  static const std::regex defaulted(R"([^;{]{0,400}=\s*default\b)");
  if (std::regex_search(text.cbegin() + at, text.cend(), defaulted, std::regex_constants::match_continuous))
    allowBothSides(text, at);
}

// A launch's grid or block may be a list in braces.
void nameDimensions(std::string& text, std::size_t at) {
  const std::size_t open = text.rfind("<<<", at);
  if (text[at] == '{' && open != npos && std::min(text.find(">>>", open), text.find(';', open)) > at)
    text.insert(at, "dim3");
}

// As in GNU C, arithmetic on a pointer to void counts bytes.
void countBytes(std::string& text, std::size_t at) {
  static const std::regex assigning(R"([-+]=)");
  static const std::regex plain(R"([-+](?![-+=]| ::__heddle))");
  replaceAt(text, at, plain, "+ ::__heddle::Bytes() $&");
  replaceAt(text, at, assigning, "$& ::__heddle::Bytes() + ");
}

void compareWithNull(std::string& text, std::size_t at) {
  static const std::regex zero(R"(([<>]=?\s*)(0|NULL)\b)");
  replaceAt(text, at, zero, "$1(void*)0");
}

// GNU C++ can start an array of variable length as zeros.
void clearArray(std::string& text, std::size_t at) {
  static const std::regex zeros(R"((\w+)( *\[[^;{=]{1,400})=? *\{ *(0(\.0*[fF]?)?)? *\} *;)");
  at = text.find_last_not_of(' ', text.rfind('[', at) - 1);
  while (at != npos && isInName(text[at])) --at;
  replaceAt(text, at + 1, zeros, "$1$2; __builtin_memset($1, 0, sizeof $1);");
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
  while (at != 0 && (isInName(text[at - 1]) || text[at - 1] == ':')) --at;
  if (!std::string_view(text).substr(0, at).ends_with(kOpening)) text.insert(end + 1, "; })").insert(at, kOpening);
}

// nvcc needs no comma between the operands of inline PTX.
void separateOperands(std::string& text, std::size_t at) {
  static const std::regex operand(R"("[=+]?[a-z]"\s*\()");
  replaceAt(text, at, operand, ",$&");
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
  static const std::regex directive(R"(#[ \t]*pragma[ \t]+(no)?unroll\b)");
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

void loadLenience(std::string& flag, std::size_t /*at*/) {
  flag = "-fplugin=" + (installation() / "lib/heddle/lenience.so").string();
}

// Under NVRTC there is no <stdint.h>, so programs define its names themselves.
void renameTypedef(std::string& text, std::size_t at) {
  static const std::regex standard(R"((u?int(8|16|32|64|ptr|max)_t|s?size_t|ptrdiff_t)\b)");
  replaceAt(text, at, standard, "__heddle_own_$1");
}

void allowShortCasts(std::string& flag, std::size_t /*at*/) { flag = "-fms-extensions"; }

constexpr std::array kRemedies{
    Respelling{"initialization is not supported for __shared__", leaveUnconstructed, Respelling::Error},
    Respelling{"cannot be 'extern'", dropExtent, Respelling::Error},
    Respelling{"reference to __global__ function", nestLaunch, Respelling::Error},
    Respelling{"not viable: call to __global__ function from", nestLaunch, Respelling::Error},
    Respelling{"redefinition with different types", renameTypedef, Respelling::Name},
    Respelling{"expected ')'", separateOperands, Respelling::Error},
    Respelling{"invalid % escape in inline assembly", escapeRegisters, Respelling::Error},
    Respelling{"cannot overload __host__ __device__ function", allowBothSides, Respelling::Name},
    Respelling{"cannot overload __host__ function", allowBothSides, Respelling::Earlier},
    Respelling{"cannot overload __device__ function", allowBothSides, Respelling::Earlier},
    Respelling{"member declaration nearly matches", allowAnotherSide, Respelling::Name},
    Respelling{"target attributes do not match", allowAnotherSide, Respelling::Name},
    Respelling{"not viable: call to __device__ function from", freeDefaulted, Respelling::Complainer},
    Respelling{"not viable: call to __host__ function from", freeDefaulted, Respelling::Complainer},
    Respelling{"expected expression", nameDimensions, Respelling::Name},
    Respelling{"arithmetic on a pointer to void", countBytes, Respelling::Name},
    Respelling{"ordered comparison between pointer and zero", compareWithNull, Respelling::Name},
    Respelling{"variable-sized object may not be initialized", clearArray, Respelling::Name},
    Respelling{"reference to __host__ function", loadLenience, Respelling::Flag},
    Respelling{"cannot jump from switch statement to this case label", loadLenience, Respelling::Flag},
    Respelling{"deduction guides may only be annotated", loadLenience, Respelling::Flag},
    Respelling{"cast from pointer to smaller type", allowShortCasts, Respelling::Flag},
    Respelling{"an attribute list cannot appear here", respellAlignas},
    Respelling{"'alignas' attribute cannot be applied to types", respellAlignas},
    Respelling{"expected expression", joinBrackets},
    Respelling{"expected '>>>'", joinBrackets},
    Respelling{"expected expression", dropUnrolling},
    Respelling{"embedding a #pragma directive", dropUnrolling},
    Respelling{"expected a for, while, or do-while loop to follow", dropUnrolling},
    Respelling{"invalid value '", dropUnrolling},
    Respelling{"invalid argument of type", dropUnrolling},
    Respelling{"incompatible directives", dropUnrolling},
    Respelling{"duplicate directives", dropUnrolling},
    Respelling{"expression is not an integral constant expression", dropUnrolling},
    Respelling{"use of undeclared identifier", dropUnrolling},
};

}  // namespace

std::span<const Respelling> remedies() { return kRemedies; }

}  // namespace heddle
