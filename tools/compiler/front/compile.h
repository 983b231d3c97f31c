// heddle cc: clang's two passes, heddle's own, and the link.
#pragma once
#include <map>

#include "nvcc/flags.h"

namespace heddle {

// False if a step failed, which has then printed why. Throws BadInput.
bool compile(const Build& build);
bool isSource(const std::string& path);

// Names the cause of a failed compilation, where clang's own messages do not. Otherwise it is empty.
std::string explain(const std::string& messages);

// Clang rejects two kinds of declaration that nvcc takes: a __shared__ object whose constructor is not empty, and
// alignas after a qualifier. The user's files stay as they are, and clang is given mended copies.
class MendedSources {
 public:
  // False if clang's messages show nothing more that can be mended.
  bool mend(const std::string& messages);
  Words flags(Scratch& scratch) const;

 private:
  std::map<std::string, std::string> texts_;  // by file
};

}  // namespace heddle
