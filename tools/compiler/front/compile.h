// heddle cc: clang's two passes, heddle's own, and the link.
#pragma once
#include <map>
#include <set>

#include "nvcc/flags.h"

namespace heddle {

// False if a step failed, which has then printed why. Throws BadInput.
bool compile(const Build& build);
bool isSource(const std::string& path);

// Names the cause of a failed compilation, where clang's own messages do not. Otherwise it is empty.
std::string explain(const std::string& messages);

// Runs any compiler's link command. A vendor library's function that it misses is supplied, as a refusal.
bool linkWithStubs(Words command);

// Each takes a whole command for the host's compiler.
bool compileChecked(const Words& command);
bool linkChecked(Words command);

// Clang rejects some spellings that nvcc takes. The user's files stay as they are, and clang is given mended copies,
// in which each line keeps its number.
class MendedSources {
 public:
  explicit MendedSources(std::map<std::string, std::string> texts = {}) : texts_(std::move(texts)) {}

  // False if clang's messages show nothing more that can be mended.
  bool mend(const std::string& messages);
  Words flags(Scratch& scratch) const;

 private:
  std::map<std::string, std::string> texts_;  // by file
  std::set<std::string> flags_;
};

}  // namespace heddle
