// Builds a program again with some of its files changed. What it makes goes into a folder of its own.
#pragma once
#include <deque>

#include "base/statements.h"
#include "fix/patches.h"
#include "front/compile.h"

namespace heddle::fix {

class Project {
 public:
  // From the sources of one command.
  explicit Project(const Build& build);
  // From the recipes in a program, and in the shared libraries that it loads. Throws BadInput if it has none.
  explicit Project(const std::string& program);

  // Returns the program to run, or nothing if a file does not compile. Errors are shown only if no file is changed.
  std::optional<std::string> build(const Texts& texts);
  // A report names a file from where it was compiled, or from a folder above that. This fills in which.
  void locate(SourceLine& place) const;
  // Throws BadInput if the file has changed since it was built.
  const FileStatements& statementsAt(const SourceLine& place);

 private:
  struct Source {
    Recipe recipe;
    std::string plain{};  // its object, with no file changed, once that has been compiled here
    std::optional<std::set<std::string>> reads{};
  };
  // The program, or a shared library.
  struct Product {
    std::string built;  // empty if it never was
    std::string name;   // by which the program asks for it
    Recipe link;
    std::deque<Source> sources;
  };

  void addProduct(const std::string& path, const std::string& name);
  bool reads(Source& source, const std::string& file);
  Build buildOf(const Recipe& recipe) const;
  // For the host's compiler, without what it writes.
  static Words hostFlagsOf(const Recipe& recipe);
  bool runForHost(const Words& words);
  bool compileInto(const std::string& object, Source& source, const Texts& texts);
  bool link(Product& product, const std::map<const Source*, std::string>& objects, const std::string& output);

  std::optional<Build> given_;
  std::vector<Product> products_;
  Statements statements_;
  Scratch scratch_;
  const std::filesystem::path folder_ = scratch_.file("");
};

}  // namespace heddle::fix
