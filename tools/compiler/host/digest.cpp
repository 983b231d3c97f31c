// The digest is of text, so that no compiler's version changes it. Comments, layout and paths do not count.
#include "base/digest.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <set>

#include "base/command.h"
#include "base/source.h"
#include "base/words.h"
#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

std::uint64_t digestOfFile(const std::string& path) {
  const std::string text =
      sys::fs::is_regular_file(path) ? join(readLines(path).value_or(std::vector<std::string>{}), "\n") : "";
  std::string code;
  for (std::size_t at = 0; at < text.size();) {
    const StringRef rest = StringRef(text).substr(at);
    std::size_t length = 1;
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      length = rest[1] == '/' ? std::min(rest.find('\n'), rest.size()) : std::min(rest.find("*/", 2), rest.size()) + 2;
    } else if (rest[0] == '"' || rest[0] == '\'') {
      while (length < rest.size() && rest[length] != rest[0] && rest[length] != '\n')
        length += rest[length] == '\\' ? 2 : 1;
      code += rest.take_front(++length);
    } else if (!isSpace(rest[0])) {
      code += rest[0];
    }
    at += length;
  }
  return mixText(0, code);
}

}  // namespace

void noteDigest(llvm::Module& module) {
  const char* given = std::getenv(kSourcesVariable);
  const std::vector<std::string> words = splitWords(given != nullptr ? given : "");
  if (words.size() < 2) return;
  // A set, because neither the order of including nor a second inclusion is a change.
  std::set<std::uint64_t> parts{digestOfFile(module.getSourceFileName())};
  for (const std::string& header : readLines(words[0]).value_or(std::vector<std::string>{})) {
    if (!header.starts_with(words[1])) parts.insert(digestOfFile(header));
  }
  for (const std::string& flag : drop_begin(words, 2)) parts.insert(mixText(1, flag));
  std::uint64_t digest = 0;
  for (const std::uint64_t part : parts) digest = mix(digest, part);
  module.appendModuleInlineAsm((Twine(".pushsection ") + kNoteSection +
                                ",\"a\",%note\n.balign 4\n.long 7, 8, 1\n.asciz \"" + kNoteOwner +
                                "\"\n.balign 4\n.quad " + Twine(digest) + "\n.popsection")
                                   .str());
}

}  // namespace heddle::lower
