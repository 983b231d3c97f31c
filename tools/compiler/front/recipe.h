// How an object was compiled, or a program linked. It is kept in them, so that heddle fix can do the same again.
#pragma once
#include "base/programs.h"

namespace heddle {

struct Recipe {
  // All those in the contents of a program or a shared library.
  static std::vector<Recipe> allIn(std::string_view contents);
  // For the assembler.
  std::string asAssembly() const;
  // Has the host's pass put it into the next object.
  void handToPass() const;

  bool isForHost = false;  // the words are a command of the host's compiler, and not those after `heddle cc`
  std::string source;      // empty for a link
  std::string object;      // empty if it was not kept
  Words words;
  std::string directory = std::filesystem::current_path();
};

}  // namespace heddle
