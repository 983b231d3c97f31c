#include "front/recipe.h"

#include <fmt/format.h>

#include "base/command.h"
#include "base/words.h"

namespace heddle {
namespace {

constexpr std::string_view kMark = "\1heddle recipe\1";
constexpr std::size_t kFields = 4;

}  // namespace

std::vector<Recipe> Recipe::allIn(std::string_view contents) {
  std::vector<Recipe> all;
  for (std::size_t at = 0; (at = contents.find(kMark, at)) != std::string_view::npos;) {
    at += kMark.size();
    const Words words = splitWords(contents.substr(at, contents.find('\0', at) - at));
    if (words.size() > kFields)
      all.push_back({words[0] == "host", words[1], words[2], {words.begin() + kFields, words.end()}, words[3]});
  }
  return all;
}

std::string Recipe::asAssembly() const {
  std::string text(kMark);
  for (const std::string& word : Words{isForHost ? "host" : "cc", source, object, directory} + words)
    text += quoteWord(word) + ' ';
  std::string escaped;
  for (const unsigned char byte : text)
    escaped += byte < ' ' || byte > '~' || byte == '"' || byte == '\\' ? fmt::format("\\{:03o}", byte)
                                                                       : std::string(1, static_cast<char>(byte));
  return fmt::format(".pushsection .heddle.recipes,\"\",%progbits\n.asciz \"{}\"\n.popsection\n", escaped);
}

void Recipe::handToPass() const {
  constexpr std::size_t kLongestVariable = 100'000;  // the system's limit is a little more
  const std::string assembly = asAssembly();
  setenv(kRecipeVariable, assembly.size() < kLongestVariable ? assembly.c_str() : "", 1);
}

}  // namespace heddle
