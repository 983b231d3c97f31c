// Findings that the user has accepted, in the source or in a file. docs/reports.md gives the format.
#pragma once
#include "base/options.h"
#include "report/baseline.h"

namespace heddle {

std::string placeOf(const Suppression& entry);

class Suppressions {
 public:
  Suppressions() = default;
  // Throws BadInput, naming the line. One program meets few of a project's entries, so those that it has not used are
  // listed only for a whole command.
  Suppressions(const Options& options, bool isOfCommand);

  void read(const std::string& path, const std::string& directory = "");
  // Also marks the entries that match as used.
  bool accept(const Finding& finding);
  bool wouldAccept(const Finding& finding) const;
  bool namesLines() const;
  std::vector<Suppression> entries() const;

  Baseline baseline;

 private:
  struct Rule {
    Suppression entry;
    std::optional<Kind> kind;  // none for *
    std::string kernel;
    std::string variable;
    std::vector<std::pair<std::string, unsigned>> files;  // a line of 0 is any
    bool mayGoUnused = false;

    bool matches(const Finding& finding) const;
    void add(const std::string& word);
  };
  void add(std::string line, const std::string& file, unsigned number);

  std::vector<Rule> rules_;
};

}  // namespace heddle
